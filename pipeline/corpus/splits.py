"""Which objects are trained on, tuned on and tested on."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

from pipeline.corpus.files import walk
from pipeline.corpus.taxonomy import class_name
from pipeline.errors import UserError
from pipeline.seeding import stable_seed

SPLITS = ("train", "val", "test")
Row = tuple[str, str, str]
"""A synset or class name, an object id and a split."""


def split_by_id(id: str) -> str:
    """70/10/20 by the id alone, so a model that ShapeNet files twice has one split."""
    tenth = stable_seed("split", id) % 10
    return "train" if tenth < 7 else "val" if tenth == 7 else "test"


def read_split(path: Path) -> dict[tuple[str, str], str]:
    """The split of each (class, id) in ShapeNet's CSV, either JSON form, or `.lst` files."""
    try:
        reader = _lists if path.is_dir() else _json if path.suffix.lower() == ".json" else _csv
        rows = [[cell.strip() for cell in row] for row in reader(path)]
    except (ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
        raise UserError(f"split: {path} is not a split file that can be read ({error})") from None
    splits: dict[tuple[str, str], str] = {}
    for name, id, split in rows:
        if split.lower() not in SPLITS:
            raise UserError(f"split: {path} puts '{id}' in '{split}', not in train, val or test")
        key = class_name(name), id
        splits[key] = most_guarded(split.lower(), splits.get(key, "train"))
    if not splits:
        raise UserError(f"split: {path} lists no objects")
    return splits


def most_guarded(*splits: str) -> str:
    """Where lists disagree about an object, it is kept out of training."""
    return max(splits, key=SPLITS.index)


def _csv(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.reader(file) if "".join(row).strip()]
    header = [cell.strip().lower() for cell in rows[0]] if rows else []
    wanted = ("synsetid", "modelid", "split") if "modelid" in header else ("class", "id", "split")
    if not set(wanted) <= set(header):
        raise ValueError("its first row must name synsetId,modelId,split, between commas")
    for row in rows[1:]:
        cells = dict(zip(header, row, strict=False))
        yield cells[wanted[0]], cells[wanted[1]], cells[wanted[2]]


def _json(path: Path) -> Iterator[Row]:
    content = json.loads(path.read_bytes())
    if isinstance(content, list):  # ShapeNet13's: one record per class
        content = {
            split: {record["taxonomy_id"]: record.get(split, []) for record in content}
            for split in SPLITS
        }
    for split, classes in content.items():
        for name, ids in classes.items():
            yield from ((str(name), str(id), split) for id in ids)


def _lists(folder: Path) -> Iterator[Row]:
    """`<synset>_<split>.lst` or `<synset>/<split>.lst`."""
    for file in (Path(entry.path) for entry in walk(folder) if entry.name.endswith(".lst")):
        name, _, split = file.stem.rpartition("_")
        for id in file.read_text(encoding="utf-8-sig").split():
            yield name or file.parent.name, id, split
