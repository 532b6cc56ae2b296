"""The Polygon File Format, text or binary, with faces of any size."""

import re
import struct
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.errors import MeshError
from pipeline.formats import limits
from pipeline.formats.model import Material, Model, plain_model, unit_rgb
from pipeline.formats.polygons import split_faces
from pipeline.formats.references import find_file, ply_textures
from pipeline.formats.textures import read_texture

_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "float": "f4", "double": "f8",
}  # fmt: skip
"""The format's other names for these, such as `uint8`, are numpy's too."""
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_RGB = ("red", "green", "blue")
_UV_NAMES = (("texture_u", "texture_v"), ("u", "v"), ("s", "t"))


class _Property(NamedTuple):
    name: str
    type: np.dtype
    length_type: np.dtype | None
    """Only a list has one."""


@dataclass
class _Element:
    """A table. The values of a list property are joined, with each row's count in `lengths`."""

    count: int
    properties: list[_Property] = field(default_factory=list)
    values: dict[str, np.ndarray] = field(default_factory=dict)
    lengths: dict[str, np.ndarray] = field(default_factory=dict)

    def columns(self, names: tuple[str, ...] | str) -> np.ndarray | None:
        if all(name in self.values and name not in self.lengths for name in names):
            return np.stack([self.values[name] for name in names], axis=1)
        return None


def read_ply(path: Path, *, appearance: bool) -> Model:
    content = path.read_bytes()
    try:
        vertex, face = _parse(content)
        name = min(face.lengths, key=lambda name: not name.startswith("vertex_ind"))
    except (ValueError, LookupError, TypeError, OverflowError, struct.error):
        raise limits.damaged("PLY") from None
    if (vertices := vertex.columns("xyz")) is None:
        raise MeshError("the vertices have no x, y and z")
    vertices, corners = vertices.astype(np.float64), face.values[name].astype(np.int64)
    triangles, polygons = split_faces(vertices, corners, face.lengths[name])
    faces = corners[triangles]
    model = plain_model(vertices, faces)
    if not appearance:
        return model

    if (rgb := vertex.columns(_RGB)) is not None:
        model = replace(model, colours=unit_rgb(rgb)[faces])
    elif (rgb := face.columns(_RGB)) is not None:
        model = replace(model, colours=unit_rgb(rgb)[polygons, None].repeat(3, axis=1))
    tables = [uv[corners] for uv in map(vertex.columns, _UV_NAMES) if uv is not None]
    if np.array_equal(face.lengths.get("texcoord", []), 2 * face.lengths[name]):
        tables.insert(0, face.values["texcoord"].reshape(-1, 2))
    files = [find_file(path.parent, name) for name in ply_textures(content)]
    if tables and files and files[0] and (texture := read_texture(files[0])) is not None:
        uv = tables[0][triangles].astype(np.float32)
        return replace(model, materials=[Material(texture=texture)], uv=uv, colours=None)
    return model


def _parse(content: bytes) -> tuple[_Element, _Element]:
    """The vertices and the faces."""
    header, body = re.split(rb"end_header[ \t]*(?:\r\n|\n|\r)", content, maxsplit=1)
    elements: dict[str, _Element] = {}
    form, element = "", _Element(0)
    for line in header.splitlines():
        match line.decode("latin-1").split():
            case ["format", form, *_]:
                pass
            case ["element", name, count]:
                element = elements[name] = _Element(int(count))
            case ["property", "list", length, type, name]:
                element.properties.append(_Property(name, _dtype(type), _dtype(length)))
            case ["property", type, name]:
                element.properties.append(_Property(name, _dtype(type), None))
    limits.check_face_count(elements["face"].count if "face" in elements else 0)
    if form == "ascii":  # From here on, text is a binary file in which every number is a double.
        body = np.array(body.split(), dtype=np.float64).tobytes()
    position = 0
    for element in elements.values():
        position = _fill(element, body, position, form)
    if body[position:] if form == "ascii" else body[position:].strip():
        raise ValueError("there is more than the header declares")
    return elements["vertex"], elements["face"]


def _dtype(name: str) -> np.dtype:
    if (type := np.dtype(_TYPES.get(name, name))).kind not in "iuf":
        raise ValueError(name)
    return type


def _fill(element: _Element, body: bytes, position: int, form: str) -> int:
    """Read the element's rows, which start at `position`. Returns where they end."""

    def stored(type: np.dtype) -> np.dtype:
        return np.dtype("f8" if form == "ascii" else _BYTE_ORDERS[form] + type.char)

    def gather(type: np.dtype, offsets: np.ndarray) -> np.ndarray:
        size = stored(type).itemsize
        at_every_byte: np.ndarray
        at_every_byte = np.ndarray(len(body) - size + 1, stored(type), body, strides=(1,))
        with np.errstate(all="ignore"):  # What overflows is refused later, if it is used.
            return at_every_byte[offsets].astype(type)

    if not 0 <= element.count * len(element.properties) <= len(body):
        raise ValueError("the rows do not fit")
    widths = np.array([stored(p.type).itemsize for p in element.properties], dtype=np.int64)
    heads = [None if p.length_type is None else stored(p.length_type) for p in element.properties]
    lengths = _lengths(body, position, element.count, widths, heads)
    sizes = lengths * widths + [0 if head is None else head.itemsize for head in heads]
    ends = position + np.cumsum(sizes, dtype=np.int64).reshape(sizes.shape)
    if (end := position + int(sizes.sum())) > len(body):
        raise ValueError("the rows do not fit")
    for column, (name, type, length_type) in enumerate(element.properties):
        counts = lengths[:, column]
        # A list's values lie just before its end, so they are counted back from there.
        back = np.repeat(np.cumsum(counts), counts) - np.arange(counts.sum())
        element.values[name] = gather(
            type, np.repeat(ends[:, column], counts) - back * widths[column]
        )
        if length_type is not None:
            element.lengths[name] = counts
    return end


def _lengths(
    body: bytes, position: int, rows: int, widths: np.ndarray, heads: list[np.dtype | None]
) -> np.ndarray:
    """The number of values in each row and property. Only a walk finds where a list starts."""
    if all(head is None for head in heads):
        return np.ones((rows, len(heads)), dtype=np.int64)
    readers = [
        h if h is None else struct.Struct(h.str[0].replace("|", "=") + h.char) for h in heads
    ]
    steps, lengths = list(zip(readers, widths.tolist(), strict=True)), []
    for _ in range(rows):
        for reader, width in steps:
            length = 1
            if reader:
                length = int(reader.unpack_from(body, position)[0])
                position += reader.size
            if not 0 <= length <= len(body):
                raise ValueError("a list has no possible length")
            position += length * width
            lengths.append(length)
    return np.array(lengths, dtype=np.int64).reshape(rows, len(heads))
