"""Wavefront OBJ, read with array operations: a million faces would crawl in a loop over lines.

The file stays bytes throughout, so its encoding does not matter.
"""

import codecs
import io
import re
from pathlib import Path

import numpy as np

from pipeline.errors import MeshError
from pipeline.formats import limits
from pipeline.formats.colours import vertex_colours
from pipeline.formats.model import Model, plain_model
from pipeline.formats.mtl import read_materials
from pipeline.formats.polygons import split_faces
from pipeline.formats.textures import Textures

_NEWLINE, _SPACE = b"\n "


def read_obj(path: Path, *, appearance: bool) -> Model:
    """All of the file's faces as one triangle mesh, in the file's own frame.

    Without `appearance` no other file is opened, and the model is plain.
    """
    records = _Records(path.read_bytes())
    face_lines, vertex_lines = records.find(b"f"), records.find(b"v")
    limits.check_face_count(len(face_lines))
    try:
        columns = _numbers(records.arguments(b"v"), width=6)
        sizes, indices = _corners(records.arguments(b"f"))
    except (ValueError, OverflowError):
        raise MeshError("a vertex or face holds something that is not a number") from None

    vertices = columns[:, :3]
    corner_lines = np.repeat(face_lines, sizes)
    corners = _from_zero(indices[:, 0], corner_lines, vertex_lines)
    triangles, polygons = split_faces(vertices, corners, sizes)
    faces = corners[triangles]
    plain = plain_model(vertices, faces)
    if not appearance:
        return plain

    # Faces before the first `usemtl` take the empty name, and so the default material.
    names = np.array([b"", *records.names(b"usemtl")], dtype=object)
    used, switches = np.unique(
        np.searchsorted(records.find(b"usemtl"), face_lines[polygons]), return_inverse=True
    )
    used_names, slots = np.unique(names[used], return_inverse=True)
    textures = Textures()
    mapped = read_materials(path, records.names(b"mtllib"), list(used_names), textures)
    materials, face_materials = [each.material for each in mapped], slots[switches]

    uv_corners = _from_zero(indices[:, 1], corner_lines, records.find(b"vt"))
    uv = _corner_uv(records.arguments(b"vt"), uv_corners[triangles])
    uv *= np.float32([each.scale for each in mapped])[face_materials, None]
    uv += np.float32([each.offset for each in mapped])[face_materials, None]
    diffuse = np.array([material.colour for material in materials])[face_materials]
    return Model(
        mesh=plain.mesh,
        materials=materials,
        face_materials=face_materials,
        uv=uv,
        colours=_corner_colours(columns[:, 3:], faces, diffuse),
        missing=textures.missing,
    )


class _Records:
    """The lines of an OBJ file, looked up by keyword."""

    def __init__(self, text: bytes) -> None:
        if b"\0" in text:
            raise MeshError("NUL bytes: the file is damaged or is not text")
        text = text.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        text = text.translate(bytes.maketrans(b"\r\t", b"\n "))
        if _is_cut_short(text[text.rfind(b"\n") + 1 :].split()):
            raise MeshError("the file is truncated")
        # A backslash continues a list of numbers. Elsewhere it may end a Windows path.
        text = re.sub(rb"\\\n(?= *[-+.\d])", b" ", text)
        text = re.sub(rb"\n +", b"\n", text).lstrip() + b"\n"

        self._bytes = np.frombuffer(text, dtype=np.uint8)
        ends = np.flatnonzero(self._bytes == _NEWLINE) + 1
        self._lengths = np.diff(ends, prepend=0)
        self._starts = ends - self._lengths

    def find(self, keyword: bytes) -> np.ndarray:
        """The numbers of the lines that start with `keyword`."""
        lines = np.arange(len(self._starts))
        for offset, byte in enumerate(keyword + b" "):
            lines = lines[self._bytes[self._starts[lines] + offset] == byte]
        return lines

    def arguments(self, keyword: bytes) -> bytes:
        """Those lines, without the keyword and without comments."""
        return re.sub(rb"#.*", b"", self._select(keyword))

    def names(self, keyword: bytes) -> list[bytes]:
        """The rest of each of those lines, in which `#` and spaces are ordinary letters."""
        return [line.strip() for line in self._select(keyword).splitlines()]

    def _select(self, keyword: bytes) -> bytes:
        lines = self.find(keyword)
        chosen = np.zeros(len(self._starts), dtype=bool)
        chosen[lines] = True
        keep = np.repeat(chosen, self._lengths)
        keep[self._starts[lines, None] + np.arange(len(keyword))] = False
        return self._bytes[keep].tobytes()


def _is_cut_short(words: list[bytes]) -> bool:
    """Whether a last line, which has no line break, stops in the middle of a vertex or face."""
    if words[:1] not in ([b"v"], [b"f"]):
        return False
    if len(words) < 4 or words[-1].endswith(b"-"):
        return True
    return words[-1].endswith(b"/") and not words[-2].endswith(b"/")


def _numbers(text: bytes, width: int) -> np.ndarray:
    """The first `width` numbers of each line (N, width), with NaN where a line has fewer."""
    if not text:
        return np.empty((0, width))
    padded = text.replace(b"\n", b" nan" * width + b"\n")
    return np.loadtxt(io.BytesIO(padded), usecols=range(width), ndmin=2)


def _corners(text: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Each face's size (P,), and each corner's vertex and uv index (C, 2), with 0 for no uv."""
    letters = np.frombuffer(text, dtype=np.uint8)
    in_word = letters > _SPACE
    after_word = np.roll(in_word, 1) & ~in_word
    words_so_far = np.searchsorted(
        np.flatnonzero(after_word), np.flatnonzero(letters == _NEWLINE), side="right"
    )
    sizes = np.diff(words_so_far, prepend=0)
    if not sizes.any():
        return sizes, np.empty((0, 2), dtype=np.int64)

    # One corner per line, padded so that `1`, `1/2`, `1//3` and `1/2/3` all have two columns.
    words = np.where(in_word, letters, np.uint8(_NEWLINE))[in_word | after_word].tobytes()
    table = io.BytesIO(words.replace(b"\n", b"/0\n").replace(b"//", b"/0/"))
    return sizes, np.loadtxt(table, dtype=np.int64, delimiter="/", usecols=(0, 1), ndmin=2)


def _from_zero(indices: np.ndarray, lines: np.ndarray, target_lines: np.ndarray) -> np.ndarray:
    """OBJ indices count from 1, or back from the line that they are on. The index 0 gives -1."""
    result = indices - 1
    relative = indices < 0
    result[relative] = np.searchsorted(target_lines, lines[relative]) + indices[relative]
    return result


def _corner_uv(text: bytes, indices: np.ndarray) -> np.ndarray:
    """float32 (F, 3, 2) from the `vt` lines; NaN on faces with an absent or unusable corner."""
    uv = np.full((len(indices), 3, 2), np.nan, dtype=np.float32)
    try:
        table = _numbers(text.replace(b"\n", b" 0\n"), width=2)  # v is optional
    except ValueError:
        return uv
    usable = np.append((np.abs(table) < limits.MAX_COORDINATE).all(axis=1), False)
    mapped = usable[indices.clip(-1, len(table))].all(axis=1)
    uv[mapped] = table[indices[mapped]]
    return uv


def _corner_colours(rgb: np.ndarray, faces: np.ndarray, diffuse: np.ndarray) -> np.ndarray | None:
    """float32 (F, 3, 3) from vertex colours (V, 3), or from `diffuse` (F, 3) where they are NaN."""
    coloured = np.isfinite(rgb).all(axis=1)
    if not coloured.any():
        return None
    own = vertex_colours(np.where(coloured[:, None], rgb, 0))
    return np.where(coloured[faces, None], own[faces], diffuse[:, None]).astype(np.float32)
