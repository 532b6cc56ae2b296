"""Listing a corpus whose classes come from a table, and whose files lie at any depth."""

import logging
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pipeline.corpus.archives import zip_as_folder
from pipeline.corpus.assignment import check_spelling
from pipeline.corpus.files import as_text, is_zip, under, walk
from pipeline.corpus.names import (
    axes_of,
    is_mesh,
    looks_like_model,
    loosely,
    object_name,
    preferred,
    stem,
    why_unused,
)
from pipeline.corpus.sources import Listing, MeshFile
from pipeline.corpus.splits import most_guarded
from pipeline.corpus.tables import Row
from pipeline.corpus.taxonomy import class_name
from pipeline.errors import UserError

log = logging.getLogger(__name__)


class _File(NamedTuple):
    name: str
    path: str
    member: str


def list_labelled(root: Path, rows: Sequence[Row], setting: str) -> Listing:
    """The files that the rows name. A file that is listed under two classes is in both."""
    if not rows[0].class_name:
        raise UserError(f"{setting}: the table has no class column")
    files = list(_models(root))
    index = _Index(root, [file for file in files if is_mesh(file.name)], setting)
    splits: dict[tuple[str, str, _File], str] = {}
    absent, names = [], _usual_spellings(rows)
    for row in rows:
        if match := index.find(row):
            key = names[row.class_name], *match
            splits[key] = most_guarded(row.split, splits.get(key, ""))
        else:
            absent.append(row.path or row.id)
    if not splits:
        raise UserError(
            f"{setting}: none of the objects that it lists, such as '{absent[0]}', "
            "is among the meshes"
        )
    if absent and setting != "split":  # whose counts are given as the splits are
        log.warning("labels: %d objects are not on disk, such as '%s'", len(absent), absent[0])
    listing, ids = Listing(), Counter(key[:2] for key in splits)
    for (name, id, file), split in splits.items():
        own = id if ids[name, id] == 1 else as_text(file.path).replace("/", "-")
        axes = axes_of(f"{root}/{file.path}")
        listing.objects.append(
            MeshFile(name, own, file.path, split=split, member=file.member, axes=axes)
        )
    used = {_unzipped(file) for _, _, file in splits}
    for file in files:
        if _unzipped(file) not in used:
            reason = why_unused(file.name, f"`{setting}` gives it no class")
            listing.unused[as_text(file.path)] = reason
    return listing


def _usual_spellings(rows: Sequence[Row]) -> dict[str, str]:
    """Mug and mug are one class, which goes by the commoner spelling."""
    usual: dict[str, str] = {}
    counts = Counter(row.class_name for row in rows)
    return {name: usual.setdefault(loosely(name), name) for name, _ in counts.most_common()}


def _models(root: Path) -> Iterator[_File]:
    """Each file that looks like a model, on disk and in zips."""
    archives = [root] if root.is_file() else []
    for entry in () if archives else walk(root):
        if looks_like_model(entry.name):
            yield _File(entry.name, under(root, entry), "")
        elif is_zip(entry):
            archives.append(Path(entry.path))
    for archive in archives:
        for entry in walk(zip_as_folder(archive)):
            if looks_like_model(entry.name):
                yield _File(entry.name, under(root, entry), under(archive, entry))


def _unzipped(file: _File) -> str:
    """The path that a zipped file has once its zip is unpacked into a folder of the same name."""
    folder = file.path.removesuffix(file.member)
    if not (file.member and folder):
        return file.path
    folder = folder[: -len(".zip/")]
    return f"{folder}/{file.member.removeprefix(f'{posixpath.basename(folder)}/')}"


class _Index:
    """Meshes by the names that a table may give them."""

    def __init__(self, root: Path, meshes: list[_File], setting: str) -> None:
        self._root, self._setting = root, setting
        # Files on disk come first, and stand for their twins in zips.
        self._meshes = list({_unzipped(file): file for file in reversed(meshes)}.values())

    def find(self, row: Row) -> tuple[str, _File] | None:
        """The id and the file of a row's object, if it is there."""
        if row.path:
            path = posixpath.normpath(row.path.replace("\\", "/"))
            path = path.removeprefix(f"{self._root}/")
            file = self._by_path.get(path) or self._by_path.get(loosely(path))
            return (row.id or object_name(file.path), file) if file else None
        id = row.id
        if id not in self._by_id:
            meant = self._spellings.get(loosely(id), [])
            check_spelling(self._setting, id, meant)
            if not meant:
                return None
            id = meant[0]
        return id, self._only(row, self._by_id[id])

    def _only(self, row: Row, files: list[_File]) -> _File:
        if len(files) > 1:
            in_class = [f for f in files if row.class_name in map(class_name, f.path.split("/"))]
            files = in_class or files
            files = preferred([file for file in files if not file.member] or files)
        if len(files) > 1:
            first, second, *_ = sorted(as_text(file.path) for file in files)
            raise UserError(
                f"{self._setting}: '{row.id}' may mean {first} or {second}. "
                "Name the files in a `path` column"
            )
        return files[0]

    @cached_property
    def _by_path(self) -> dict[str, _File]:
        by_path = {loosely(_unzipped(file)): file for file in self._meshes}
        return by_path | {file.path: file for file in self._meshes}

    @cached_property
    def _by_id(self) -> dict[str, list[_File]]:
        """By stem or file name, or else by the name of a folder above."""
        by_file, by_folder = defaultdict(list), defaultdict(list)
        for file in self._meshes:
            *folders, name = as_text(_unzipped(file)).split("/")
            by_file[stem(name)].append(file)
            by_file[name].append(file)
            for folder in set(folders):
                by_folder[folder].append(file)
        return dict(by_folder | by_file)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings = defaultdict(list)
        for id in self._by_id:
            spellings[loosely(id)].append(id)
        return spellings
