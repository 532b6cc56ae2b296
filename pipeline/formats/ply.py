"""The Polygon File Format, with faces of any size or triangle strips."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.errors import MeshError
from pipeline.formats.colours import vertex_colours
from pipeline.formats.companions import ply_textures
from pipeline.formats.model import Material, Model, plain_model
from pipeline.formats.ply_tables import Table, read_tables
from pipeline.formats.polygons import split_faces
from pipeline.formats.textures import Textures

_RGB_NAMES = (
    ("red", "green", "blue"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
    ("r", "g", "b"),
)
_UV_NAMES = (("texture_u", "texture_v"), ("u", "v"), ("s", "t"), ("texture_s", "texture_t"))


def read_ply(path: Path, *, appearance: bool) -> Model:
    content = path.read_bytes()
    tables = read_tables(content)
    vertex, face = tables.get("vertex", Table()), tables.get("face", Table())
    if face.lengths:
        corners, sizes = _vertex_lists(face)
    elif (strips := tables.get("tristrips", Table())).lengths:
        corners, sizes = _unstripped(*_vertex_lists(strips))
    else:
        raise MeshError("no faces")
    if (vertices := vertex.columns("xyz")) is None:
        raise MeshError("the vertices have no x, y and z")
    vertices = vertices.astype(np.float64)
    triangles, polygons = split_faces(vertices, corners, sizes)
    faces = corners[triangles]
    model = plain_model(vertices, faces)
    if not appearance:
        return model

    if (rgb := _first_of(vertex, _RGB_NAMES)) is not None:
        model = replace(model, colours=vertex_colours(rgb)[faces])
    elif (rgb := _first_of(face, _RGB_NAMES)) is not None:
        model = replace(model, colours=vertex_colours(rgb)[polygons, None].repeat(3, axis=1))
    if np.array_equal(face.lengths.get("texcoord", []), 2 * sizes):
        uv = face.values["texcoord"].reshape(-1, 2)[triangles]
    elif (vertex_uv := _first_of(vertex, _UV_NAMES)) is not None:
        uv = vertex_uv[faces]
    else:
        return model
    numbers = face.columns(("texnumber",))
    chosen = model.face_materials if numbers is None else numbers[polygons, 0].astype(np.int64)
    return _textured(replace(model, uv=uv.astype(np.float32)), path, ply_textures(content), chosen)


def _textured(model: Model, path: Path, names: list[bytes], chosen: np.ndarray) -> Model:
    """`chosen` (F,) counts into `names`, as MeshLab writes them. Other faces get no texture."""
    textures = Textures()
    found = [textures.read(name, textures.finder.find(path.parent, name)) for name in names]
    return replace(
        model,
        materials=[Material(texture=texture) for texture in (*found, None)],
        face_materials=np.where((chosen >= 0) & (chosen < len(found)), chosen, len(found)),
        missing=textures.missing,
    )


def _vertex_lists(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """All rows' indices (C,), and the number in each row."""
    name = min(table.lengths, key=lambda name: not name.startswith("vertex_ind"))
    return table.values[name].astype(np.int64), table.lengths[name]


def _unstripped(indices: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for the triangles of strips, each of which ends with its row or at a -1."""
    indices = np.insert(indices, np.cumsum(lengths) - lengths, -1)
    places = np.arange(len(indices))
    steps = places - np.maximum.accumulate(np.where(indices == -1, places, 0))
    last = places[steps >= 3]
    is_turned = steps[last] % 2 == 0
    triangles = np.stack([last - 2 + is_turned, last - 1 - is_turned, last], axis=1)
    return indices[triangles].ravel(), np.full(len(last), 3)


def _first_of(table: Table, spellings: tuple[tuple[str, ...], ...]) -> np.ndarray | None:
    return next((found for found in map(table.columns, spellings) if found is not None), None)
