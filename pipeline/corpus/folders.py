"""Listing a corpus that has a folder or a zip for each class."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pipeline.corpus.files import Entry, as_text, entries, is_zip, under, walk
from pipeline.corpus.layouts import top_level
from pipeline.corpus.names import axes_of, is_mesh, looks_like_model, preferred, stem, why_unused
from pipeline.corpus.sources import Listing, MeshFile
from pipeline.corpus.splits import SPLITS
from pipeline.corpus.taxonomy import class_name
from pipeline.formats.kinds import USD_SUFFIXES


def list_class_folders(root: Path, start: Path) -> Listing:
    """The objects under `start`, which is `root` or lies in it."""
    listing = Listing()
    for entry, archive in top_level(start):
        place = _Place(root, archive, listing.unused)
        if entry.is_dir():
            listing.objects += place.list_class(entry)
        else:
            place.pass_over([entry], "it lies in no class folder")
    if any(found.member for found in listing.objects):
        listing.objects = _without_copies(listing.objects)
    return listing


@dataclass(frozen=True)
class _Place:
    """The disk under a corpus's root, or one zip there."""

    root: Path
    archive: Path | None
    unused: dict[str, str]

    def list_class(self, folder: Entry) -> Iterator[MeshFile]:
        objects = list(self._scan(folder, class_name(as_text(folder.name)), ""))
        # train/0.obj and test/0.obj are two objects.
        ids = Counter(found.id for found in objects)
        for found in objects:
            clashes = found.split and ids[found.id] > 1
            yield found._replace(id=f"{found.split}-{found.id}") if clashes else found

    def pass_over(self, files: Iterable[Entry], reason: str) -> None:
        for file in files:
            if looks_like_model(file.name):
                self.unused[as_text(under(self.root, file))] = why_unused(file.name, reason)

    def _scan(self, parent: Entry, name: str, split: str) -> Iterator[MeshFile]:
        found = entries(parent)
        by_stem = defaultdict(list)
        for entry in found:
            if not entry.is_dir() and looks_like_model(entry.name):
                by_stem[stem(entry.name)].append(entry)
            elif is_zip(entry):
                self.unused[as_text(under(self.root, entry))] = "it is a zip inside a class folder"
        has_mesh_files = any(is_mesh(file.name) for same in by_stem.values() for file in same)
        for folder in (entry for entry in found if entry.is_dir()):
            if folder.name in SPLITS:
                yield from self._scan(folder, name, folder.name)
                continue
            models = [file for file in walk(folder) if looks_like_model(file.name)]
            meshes = self._choose(models, folder.name)
            if len(meshes) == 1:
                yield self._describe(name, folder.name, meshes[0], split)
            elif meshes or not has_mesh_files:  # or else it holds their textures
                problem = f"its folder holds {len(meshes) or 'no'} mesh files, not one"
                self.pass_over(meshes, problem)
                id, member = as_text(folder.name), self._member(folder)
                yield MeshFile(name, id, "", split=split, problem=problem, member=member)
        for id, files in by_stem.items():
            meshes = self._choose(files, id)
            for mesh in meshes:
                yield self._describe(name, id if len(meshes) == 1 else mesh.name, mesh, split)

    def _choose(self, models: list[Entry], id: str) -> list[Entry]:
        meshes = preferred([file for file in models if is_mesh(file.name)])
        if len(meshes) > 1:  # A USD asset is named after its folder, and its layers lie beside it.
            meshes = [m for m in meshes if m.name.removeprefix(id) in USD_SUFFIXES] or meshes
        if len(meshes) < len(models):
            reason = f"{as_text(meshes[0].name)} is used in its place" if meshes else ""
            self.pass_over(set(models).difference(meshes), reason)
        return meshes

    def _describe(self, name: str, id: str, mesh: Entry, split: str) -> MeshFile:
        path, member, axes = under(self.root, mesh), self._member(mesh), axes_of(mesh.path)
        return MeshFile(name, as_text(id), path, split=split, member=member, axes=axes)

    def _member(self, entry: Entry) -> str:
        return under(self.archive, entry) if self.archive else ""


def _without_copies(objects: list[MeshFile]) -> list[MeshFile]:
    """Zips supply what is not unpacked, so a half-finished `unzip` loses no object."""
    unpacked = {found[:2] for found in objects if not (found.member or found.problem)}
    usable = {found[:2] for found in objects if not found.problem}
    classes = {name for name, _ in usable}

    def is_wanted(found: MeshFile) -> bool:
        if found.problem and found.member:  # A zip without any mesh is not a class.
            return found[:2] not in usable and found.class_name in classes
        if found.problem:
            return found[:2] in unpacked or found[:2] not in usable
        return not found.member or found[:2] not in unpacked

    return list(filter(is_wanted, objects))
