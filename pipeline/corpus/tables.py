"""Reading the tables of `labels` and `split`, which take the same forms."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.corpus.files import walk
from pipeline.corpus.taxonomy import class_name
from pipeline.errors import UserError

SPLITS = ("train", "val", "test")
_COLUMNS = {
    "class": ("class", "synsetid", "category", "label"),
    "id": ("modelid", "id", "uid"),  # ShapeNet's `id` column numbers its rows
    "path": ("path",),
    "split": ("split",),
}


class Row(NamedTuple):
    """One object, named by an id or a path. What a table does not say is empty."""

    class_name: str
    id: str
    path: str = ""
    split: str = ""


def read_table(setting: str, path: Path) -> list[Row]:
    """The rows of a CSV or JSON file, gzipped or not, or of a folder of `.lst` files."""
    try:
        rows = [Row(*(str(cell).strip() for cell in row)) for row in _rows(path)]
    except UnicodeDecodeError:
        raise UserError(
            f"{setting}: {path} is neither UTF-8 nor UTF-16 text. In Excel, save it as 'CSV UTF-8'"
        ) from None
    except (OSError, EOFError, zlib.error, ValueError, csv.Error) as error:
        raise UserError(f"{setting}: {path} cannot be read: {error}") from None
    except (LookupError, TypeError, AttributeError):
        raise UserError(f"{setting}: {path} is JSON, but not of a form that is known") from None
    if not rows:
        raise UserError(f"{setting}: {path} lists no objects")
    has_classes = any(row.class_name for row in rows)
    for row in rows:
        if not (row.id or row.path) or (has_classes and not row.class_name):
            cells = f"{row.class_name},{row.id or row.path},{row.split}"
            raise UserError(f"{setting}: {path} has a row without a class or an id: {cells}")
        if row.split.lower() not in ("", *SPLITS):
            raise UserError(
                f"{setting}: {path} puts '{row.id or row.path}' in '{row.split}', "
                "not in train, val or test"
            )
    return [Row(class_name(name), id, file, split.lower()) for name, id, file, split in rows]


def _rows(path: Path) -> Iterator[Row]:
    if path.is_dir():
        return _lists(path)
    content = path.read_bytes()
    if path.suffix.lower() == ".gz":
        content = gzip.decompress(content)
    if path.name.lower().removesuffix(".gz").endswith(".json"):
        return _json(json.loads(content))
    return _csv(content.decode(json.detect_encoding(content)))


def _csv(text: str) -> Iterator[Row]:
    """A spreadsheet may have put titles above the header, and saved with semicolons or tabs."""
    for delimiter in ",;\t":
        lines = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        for header in lines:
            name, id, path, split = _columns(header)
            if (id or path) and (name or split):
                for cells in lines:
                    if "".join(cells).strip() and cells != header:
                        yield _row(dict(zip(header, cells, strict=False)), (name, id, path, split))
                return
    raise ValueError("no row names the columns: id or path, and class or split")


def _json(content: Any) -> Iterator[Row]:
    if isinstance(content, list):
        for record in content:
            if "taxonomy_id" in record:  # ShapeNet13's: one record per class
                for split in SPLITS:
                    yield from _ids({record["taxonomy_id"]: record.get(split, [])}, split)
            else:
                yield _row(record, _columns(list(record)))
    elif all(isinstance(classes, dict) for classes in content.values()):
        for split, classes in content.items():
            yield from _ids(classes, split)
    else:
        yield from _ids(content, "")


def _ids(classes: Mapping[str, Any], split: str) -> Iterator[Row]:
    for name, ids in classes.items():
        if not isinstance(ids, list):
            raise ValueError(f"'{name}' has no list of ids")
        yield from (Row(name, id, "", split) for id in ids)


def _columns(header: list[str]) -> tuple[str, ...]:
    """The header's own spelling of each field of `Row`, or nothing where it lacks one."""
    spelt = {re.sub(r"[\W_]", "", cell).lower(): cell for cell in header}
    return tuple(next((spelt[n] for n in names if n in spelt), "") for names in _COLUMNS.values())


def _row(record: Mapping[str, Any], columns: tuple[str, ...]) -> Row:
    return Row(*("" if not key or record.get(key) is None else record[key] for key in columns))


def _lists(folder: Path) -> Iterator[Row]:
    """`<synset>_<split>.lst` or `<synset>/<split>.lst`."""
    for file in (Path(entry.path) for entry in walk(folder) if entry.name.endswith(".lst")):
        name, _, split = file.stem.rpartition("_")
        for id in file.read_text(encoding="utf-8-sig").split():
            yield Row(name or file.parent.name, id, "", split)
