"""The tables of a PLY file, text or binary.

trimesh cannot read a binary file that mixes triangles and quads, nor triangle strips.
"""

import re
import struct
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pipeline.formats import limits

_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "float": "f4", "double": "f8",
}  # fmt: skip
"""The format's other names for these, such as `uint8`, are numpy's too."""
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


class _Property(NamedTuple):
    name: str
    type: np.dtype
    stored: np.dtype
    length_type: np.dtype | None
    """Only a list has one."""


@dataclass
class Table:
    """The values of a list property are joined, with each row's count in `lengths`."""

    rows: int = 0
    properties: list[_Property] = field(default_factory=list)
    values: dict[str, np.ndarray] = field(default_factory=dict)
    lengths: dict[str, np.ndarray] = field(default_factory=dict)

    def columns(self, names: tuple[str, ...] | str) -> np.ndarray | None:
        if all(name in self.values and name not in self.lengths for name in names):
            return np.stack([self.values[name] for name in names], axis=1)
        return None


def read_tables(content: bytes) -> dict[str, Table]:
    """Each element of the file, by its name."""
    try:
        header, body = re.split(rb"end_header[ \t]*(?:\r\n|\n|\r)", content, maxsplit=1)
        is_text, tables = _declared(header)
        if "face" in tables and tables["face"].rows:
            limits.check_face_count(tables["face"].rows)
        if is_text:  # From here on, text is a binary file in which every number is a double.
            body = np.fromstring(body, sep=" ").tobytes() if body.strip() else b""
        position = 0
        for table in tables.values():
            position = _fill(table, body, position)
        if body[position:] if is_text else body[position:].strip(b"\0 \t\r\n"):
            raise ValueError("there is more than the header declares")
    except (ValueError, LookupError, TypeError, OverflowError, struct.error):
        raise limits.damaged("PLY") from None
    return tables


def _declared(header: bytes) -> tuple[bool, dict[str, Table]]:
    """Whether the file is text, and its tables, still empty."""

    def stored(name: str) -> np.dtype:
        return np.dtype("f8" if form == "ascii" else _BYTE_ORDERS[form] + _dtype(name).char)

    tables: dict[str, Table] = {}
    form, table = "", Table()
    for line in header.splitlines():
        match line.decode("latin-1").split():
            case ["format", form, *_]:
                pass
            case ["element", name, count]:
                table = tables[name] = Table(int(count))
            case ["property", "list", length, type, name]:
                table.properties.append(_Property(name, _dtype(type), stored(type), stored(length)))
            case ["property", type, name]:
                table.properties.append(_Property(name, _dtype(type), stored(type), None))
    return form == "ascii", tables


def _dtype(name: str) -> np.dtype:
    if (type := np.dtype(_TYPES.get(name, name))).kind not in "iuf":
        raise ValueError(name)
    return type


def _fill(table: Table, body: bytes, position: int) -> int:
    """Read the table's rows, which start at `position`. Returns where they end."""
    if not 0 <= table.rows * len(table.properties) <= len(body) or table.rows < 0:
        raise ValueError("the rows do not fit")
    if not (table.rows and table.properties):
        return position
    columns, end = _equal_rows(table, body, position) or _walk(table, body, position, table.rows)
    for (name, type, _, length_type), (values, lengths) in zip(
        table.properties, columns, strict=True
    ):
        with np.errstate(all="ignore"):  # What overflows is refused later, if it is used.
            # Text may have more digits than its header claims, as at map coordinates.
            table.values[name] = (values if type.kind == "f" else values.astype(type)).ravel()
        if length_type is not None:
            table.lengths[name] = lengths.astype(np.int64)
    return end


Columns = list[tuple[np.ndarray, np.ndarray]]
"""Each property's values, and their number in each row."""


def _equal_rows(table: Table, body: bytes, position: int) -> tuple[Columns, int] | None:
    """The usual table, whose rows are all as long as the first, is one array of records."""
    first, end = _walk(table, body, position, 1)
    size = end - position
    if position + table.rows * size > len(body):
        return None
    columns, start = [], position
    for (_, _, stored, length_type), (_, (length,)) in zip(table.properties, first, strict=True):
        lengths = np.broadcast_to(length, table.rows)
        if length_type is not None:
            if (np.ndarray(table.rows, length_type, body, start, (size,)) != length).any():
                return None
            start += length_type.itemsize
        values: np.ndarray
        values = np.ndarray((table.rows, length), stored, body, start, (size, stored.itemsize))
        columns.append((values, lengths))
        start += length * stored.itemsize
    return columns, position + table.rows * size


def _walk(table: Table, body: bytes, position: int, rows: int) -> tuple[Columns, int]:
    """Row by row, since only the length of one list tells where the next starts."""
    steps: list[tuple[struct.Struct | None, int, bytearray, list[int]]] = [
        (
            None if p.length_type is None else _reader(p.length_type),
            p.stored.itemsize,
            bytearray(),
            [],
        )
        for p in table.properties
    ]
    for _ in range(rows):
        for reader, width, values, lengths in steps:
            length = 1
            if reader:
                length = int(reader.unpack_from(body, position)[0])
                position += reader.size
            if not 0 <= length * width <= len(body) - position:
                raise ValueError("the rows do not fit")
            values += body[position : (position := position + length * width)]
            lengths.append(length)
    return [
        (np.frombuffer(values, p.stored), np.array(lengths))
        for p, (_, _, values, lengths) in zip(table.properties, steps, strict=True)
    ], position


def _reader(type: np.dtype) -> struct.Struct:
    return struct.Struct(type.str[0].replace("|", "=") + type.char)
