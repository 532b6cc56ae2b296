"""Finding the objects of a mesh corpus."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pipeline.corpus import builtin
from pipeline.corpus.files import as_text, entries, stamp, walk
from pipeline.corpus.splits import SPLITS, split_by_id
from pipeline.corpus.taxonomy import NAMES, class_name
from pipeline.errors import UserError
from pipeline.geometry.conventions import MESH_SUFFIXES
from pipeline.settings.fingerprint import fingerprint

SHAPENET_MESHES = ("model_normalized.obj", "model.obj")
BUILTIN_SPLITS = ("train", "test", "train", "val", "train", "test", *["train"] * 4)


class MeshFile(NamedTuple):
    """One object of a corpus."""

    class_name: str
    id: str
    path: str
    """Under the corpus's folder."""
    geometry: str
    """Changes when the mesh file does."""
    appearance: str
    """Changes when the mesh file, its materials or its textures do."""
    split: str = ""
    problem: str = ""
    """Why it has to be skipped, where a listing already shows that."""


def list_meshes(root: Path) -> list[MeshFile]:
    """The objects in ShapeNetCore, or in a folder that holds one folder of meshes per class."""
    objects = [found for folder in _class_folders(root) for found in _list_class(root, folder)]
    if all(found.problem for found in objects):
        zipped = any(entry.name.endswith(".zip") for entry in entries(root))
        raise UserError(
            f"meshes: {root} holds no class folder with meshes ({', '.join(MESH_SUFFIXES)})"
            + ("; unpack its zip files first" if zipped else "")
        )
    for (name, id), count in Counter(found[:2] for found in objects).items():
        if count > 1:
            raise UserError(f"meshes: class '{name}' has {count} objects named '{id}'")
    return objects


def list_builtin(classes: int, per_class: int) -> list[MeshFile]:
    """The objects that the generator writes, with ids that split every class 70/10/20."""
    objects = []
    for synset in builtin.SYNSETS[:classes]:
        ids = (fingerprint(synset, number) for number in itertools.count())
        for split in itertools.islice(itertools.cycle(BUILTIN_SPLITS), per_class):
            id = next(id for id in ids if split_by_id(id) == split)
            path = f"{synset}/{id}/models/model_normalized.obj"
            version = f"builtin-{builtin.VERSION}"
            objects.append(MeshFile(NAMES[synset], id, path, version, version))
    return objects


def _class_folders(root: str | Path) -> list[os.DirEntry[str]]:
    folders = [entry for entry in entries(root) if entry.is_dir()]
    if len(folders) == 1 and folders[0].name.lower().startswith(("shapenet", "modelnet")):
        return _class_folders(folders[0].path)  # an archive that unpacked into its own folder
    return folders


def _list_class(root: Path, folder: os.DirEntry[str]) -> Iterator[MeshFile]:
    name = class_name(as_text(folder.name))
    prefix = len(os.path.join(root, ""))  # noqa: PTH118 (pathlib is too slow for 52,000 objects)

    def describe(id: str, mesh: os.DirEntry[str], appearance: str, split: str) -> MeshFile:
        geometry = stamp([mesh])
        return MeshFile(
            name, as_text(id), mesh.path[prefix:], geometry, geometry + appearance, split
        )

    def scan(path: str, split: str) -> Iterator[MeshFile]:
        found = entries(path)
        loose = [entry for entry in found if _is_mesh(entry) and not entry.is_dir()]
        stems = Counter(_stem(entry) for entry in loose)
        beside: dict[str, list[os.DirEntry[str]]] = {"": []}
        for entry in found:
            if not entry.is_dir():
                if not _is_mesh(entry):
                    beside.setdefault(_stem(entry) * (_stem(entry) in stems), []).append(entry)
            elif entry.name in SPLITS:
                yield from scan(entry.path, entry.name)
            else:
                files = list(walk(entry.path))
                meshes = [file for file in files if file.name in SHAPENET_MESHES][:1]
                meshes = meshes or [file for file in files if _is_mesh(file)]
                if len(meshes) == 1:
                    yield describe(entry.name, meshes[0], stamp(files), split)
                elif loose and not meshes:
                    beside[""] += files  # textures that the loose meshes share
                else:
                    problem = f"its folder holds {len(meshes) or 'no'} mesh files, not one"
                    yield MeshFile(name, as_text(entry.name), "", "", "", split, problem)
        shared = stamp(beside[""])
        for mesh in loose:
            id = _stem(mesh) if stems[_stem(mesh)] == 1 else mesh.name
            yield describe(id, mesh, shared + stamp(beside.get(_stem(mesh), [])), split)

    objects = list(scan(folder.path, ""))
    # train/0.obj and test/0.obj are two objects.
    ids = Counter(found.id for found in objects)
    for found in objects:
        clashes = found.split and ids[found.id] > 1
        yield found._replace(id=f"{found.split}-{found.id}") if clashes else found


def _is_mesh(entry: os.DirEntry[str]) -> bool:
    return entry.name.lower().endswith(MESH_SUFFIXES)


def _stem(entry: os.DirEntry[str]) -> str:
    return entry.name.rsplit(".", 1)[0]
