"""The Object File Format, as in ModelNet. Only its geometry is read."""

import codecs
import re
from pathlib import Path

import numpy as np

from pipeline.formats import limits
from pipeline.formats.model import Model, plain_model
from pipeline.formats.polygons import split_faces

# The keyword is optional, and some ModelNet files lack the line break after it.
_HEADER = re.compile(rb"\s*(?:(?:ST)?C?N?OFF\s*)?(\d+)\s+(\d+)[^\r\n]*")


def read_off(path: Path, *, appearance: bool) -> Model:
    content = re.sub(rb"#[^\r\n]*", b"", path.read_bytes().removeprefix(codecs.BOM_UTF8))
    if not (header := _HEADER.match(content)):
        raise limits.damaged("OFF")
    vertex_count, face_count = map(int, header.groups())
    limits.check_face_count(face_count)
    lines = [line for line in content[header.end() :].splitlines() if line.strip()]
    if not vertex_count or len(lines) < vertex_count + face_count:
        raise limits.damaged("OFF")
    try:
        vertices = np.loadtxt(lines[:vertex_count], usecols=range(3), ndmin=2)
        faces = [_corners(line) for line in lines[vertex_count:][:face_count]]
        corners = np.array([corner for face in faces for corner in face], dtype=np.int64)
    except (ValueError, OverflowError):
        raise limits.damaged("OFF") from None
    triangles, _ = split_faces(vertices, corners, np.array([len(face) for face in faces]))
    return plain_model(vertices, corners[triangles])


def _corners(line: bytes) -> list[bytes]:
    """A face gives its size, its corners, and perhaps a colour."""
    size, *words = line.split()
    if not 0 <= int(size) <= len(words):
        raise ValueError(line)
    return words[: int(size)]
