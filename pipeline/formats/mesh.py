"""Mesh files into the normalised frame, which every later stage shares.

The normalised frame has y up, the bounding box of the faces centred on the origin, and its longest
side 1.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh

from pipeline.errors import MeshError, UserError
from pipeline.formats import limits
from pipeline.formats.kinds import MESH_SUFFIXES, ORIENTED_SUFFIXES
from pipeline.formats.model import Model
from pipeline.formats.obj import read_obj
from pipeline.formats.off import read_off
from pipeline.formats.ply import read_ply
from pipeline.formats.polygons import FACES_AT_ONCE
from pipeline.formats.scenes import read_scene
from pipeline.formats.stl import read_stl
from pipeline.geometry.conventions import SHAPENET_V1

# Height over length. Corners on one line still leave about 1e-16, from rounding.
_THINNEST_FACE = 1e-12
# The order and signs of a file's axes. These are turns: swapping two axes alone would mirror.
_TURNS = {
    "y": ([0, 1, 2], [1, 1, 1]),
    "z": ([0, 2, 1], [1, 1, -1]),
    SHAPENET_V1: ([2, 1, 0], [1, 1, -1]),
}
_READERS = {".obj": read_obj, ".off": read_off, ".ply": read_ply, ".stl": read_stl}


def load_mesh(
    path: str | os.PathLike[str], *, normalise: bool = True, up: str = "y"
) -> trimesh.Trimesh:
    """The geometry of an OBJ, OFF, PLY, STL, glTF, FBX, USD or .blend file, as one triangle mesh.

    `up` is the file's up axis, "y" or "z", or "shapenet-v1" to make such a model face as it does in
    v2. FBX, USD and .blend files state their own, and ignore it. The result always has y up. It is
    in the normalised frame, or without `normalise` keeps the file's origin and units. Zero-area
    faces, lines and unused vertices are dropped. Nothing is merged or mended.

    Raises `MeshError`, with a short reason, if the file's content cannot be used. A fault of the
    machine, which another try may not meet, stays an `OSError` or a `MemoryError`.
    """
    return _load(Path(path), up=up, normalise=normalise, appearance=False).mesh


def load_model(path: str | os.PathLike[str], *, up: str = "y") -> Model:
    """The mesh that `load_mesh` gives, with its materials, textures and colours."""
    return _load(Path(path), up=up, normalise=True, appearance=True)


def _load(path: Path, *, up: str, normalise: bool, appearance: bool) -> Model:
    if up not in _TURNS:
        raise UserError(f"up must be 'y' or 'z', not {up!r}")
    model = _read(path, appearance)
    vertices, faces = np.asarray(model.mesh.vertices), np.asarray(model.mesh.faces)

    batches = np.split(faces, range(FACES_AT_ONCE, len(faces), FACES_AT_ONCE))
    has_area = np.concatenate([_has_area(vertices, batch) for batch in batches])
    if not has_area.any():
        raise MeshError("only zero-area faces")
    kept = slice(None) if has_area.all() else has_area  # A slice copies nothing.
    used = np.zeros(len(vertices), dtype=bool)
    used[faces[kept]] = True
    vertices, faces = vertices[used], (np.cumsum(used) - 1)[faces[kept]]

    order, signs = _TURNS["y" if path.suffix.lower() in ORIENTED_SUFFIXES else up]
    vertices = vertices[:, order] * signs
    if normalise:
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        vertices = (vertices - (low + high) / 2) / (high - low).max()
    return replace(
        model,
        mesh=trimesh.Trimesh(vertices, faces, process=False),
        face_materials=model.face_materials[kept],
        uv=model.uv[kept],
        colours=None if model.colours is None else model.colours[kept],
    )


def _read(path: Path, appearance: bool) -> Model:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise MeshError("not a regular file" if path.exists() else "no such file")
    if suffix not in MESH_SUFFIXES:
        raise MeshError(f"unknown suffix {suffix!r}; use one of {', '.join(MESH_SUFFIXES)}")
    limits.check_file_size(path.stat().st_size)
    return _READERS.get(suffix, read_scene)(path, appearance=appearance)


def _has_area(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """bool (F,). Each face is judged against its own size, so that units do not matter."""
    origins = vertices[faces[:, 0]]
    a, b = vertices[faces[:, 1]] - origins, vertices[faces[:, 2]] - origins
    squared_length = np.maximum(np.einsum("ij,ij->i", a, a), np.einsum("ij,ij->i", b, b))
    return np.linalg.norm(np.cross(a, b), axis=1) > _THINNEST_FACE * squared_length
