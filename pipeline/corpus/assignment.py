"""Giving each object of a corpus its split."""

import logging
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from pipeline.corpus.names import loosely, object_name
from pipeline.corpus.sources import MeshFile
from pipeline.corpus.splits import UNUSED, most_guarded, split_by_id, split_in_proportion
from pipeline.corpus.tables import Row
from pipeline.errors import UserError

log = logging.getLogger(__name__)
type Key = tuple[str, str]
"""A class and an id."""
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E[+-]\d+", re.IGNORECASE)


def assign_splits(
    objects: list[MeshFile], published: Sequence[Row], *, stratified: bool = False
) -> list[MeshFile]:
    """From the rows of a split file, or else from an object's folder or label, or from its id."""
    by_class = _stratified(objects) if stratified else {}
    splits = [o.split or by_class.get(o[:2]) or split_by_id(o.id) for o in objects]
    if published:
        listed = _published(_merged(_keyed(published, objects)), objects)
        splits = [first or second for first, second in zip(listed, splits, strict=True)]
    pairs = list(zip(objects, splits, strict=True))
    shared = _merged((o.id, split) for o, split in pairs if split != UNUSED and o.has_global_id)
    return [
        o._replace(split=shared[o.id] if split != UNUSED and o.has_global_id else split)
        for o, split in pairs
    ]


def check_spelling(setting: str, name: str, meant: Sequence[object]) -> None:
    """Refuse a name that is not on disk as it stands, and may mean several that are."""
    if len(meant) > 1 or any(map(_ROUNDED.fullmatch, name.split(","))):
        raise UserError(
            f"{setting}: '{name}' does not name one object. If a spreadsheet has changed it, use "
            "the original file, or import its columns as text"
        )


def _stratified(objects: list[MeshFile]) -> dict[Key, str]:
    ids = defaultdict(list)
    for found in objects:
        if not found.split:
            ids[found.class_name].append(found.id)
    return {
        (name, id): split for name in ids for id, split in split_in_proportion(ids[name]).items()
    }


def _published(listed: dict[Key, str], objects: list[MeshFile]) -> list[str]:
    """Each object's split; empty in a class that the file omits."""
    on_disk = {found[:2] for found in objects}
    listed = _merged(_respelled(listed, on_disk))
    if not on_disk & listed.keys():
        raise UserError("split: none of the objects that it lists is among the meshes")
    by_id = _merged((id, split) for (_, id), split in listed.items())
    classes = {name for name, _ in listed}
    splits = [
        (by_id.get(found.id) if found.has_global_id else listed.get(found[:2]))
        or (UNUSED if found.class_name in classes else "")
        for found in objects
    ]
    counts = {
        "listed objects are not on disk": len(listed.keys() - on_disk),
        "objects on disk are not listed, and no run uses them": splits.count(UNUSED),
        "objects on disk are in classes that it omits, and are split without it": splits.count(""),
    }
    if any(counts.values()):
        log.warning("split: %s", "; ".join(f"{n} {what}" for what, n in counts.items() if n))
    return splits


def _keyed(rows: Sequence[Row], objects: list[MeshFile]) -> Iterator[tuple[Key, str]]:
    """A row may name its object by a path, or by an id without a class."""
    named = defaultdict(list)
    if not all(row.class_name and row.id for row in rows):
        for found in objects:
            named[found.path].append(found[:2])
            named[loosely(found.id)].append(found[:2])
    for row in rows:
        path = row.path.replace("\\", "/").removeprefix("./")
        id = row.id or object_name(path)
        keys = named.get(path) or (not row.class_name and named.get(loosely(id)))
        yield from ((key, row.split) for key in keys or [(row.class_name, id)])


def _merged[K: Hashable](splits: Iterable[tuple[K, str]]) -> dict[K, str]:
    merged: dict[K, str] = {}
    for key, split in splits:
        merged[key] = most_guarded(split, merged[key]) if key in merged else split
    return merged


def _respelled(listed: dict[Key, str], on_disk: set[Key]) -> Iterator[tuple[Key, str]]:
    """The listing with the names on disk, where a spreadsheet has made 7 of 007."""
    spellings = defaultdict(list)
    for key in on_disk - listed.keys():
        spellings[*map(loosely, key)].append(key)
    for key, split in listed.items():
        if key in on_disk:
            yield key, split
        else:
            meant = spellings.get((*map(loosely, key),), [key])
            check_spelling("split", ",".join(key), meant)
            yield meant[0], split
