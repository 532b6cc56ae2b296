"""The parts of a Blender scene as one `Model`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.formats import limits
from pipeline.formats.model import Model, plain_model
from pipeline.formats.scenes.arrays import Triangles, positions
from pipeline.formats.scenes.instances import Part, shown_parts
from pipeline.formats.scenes.opening import clear_scene, open_scene
from pipeline.formats.scenes.painting import Painter

_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0]])
"""From Blender's frame, which has z up."""


def scene_model(path: Path, appearance: bool) -> Model:
    try:
        origin = open_scene(path, appearance)
        parts = shown_parts()
        triangles = [Triangles(part.mesh) for part in parts]
        model, rows, corners = _placed(parts, triangles, origin)
        if not appearance:
            return model
        painter = Painter(path.parent, size=float(model.mesh.extents.max()))
        painted = [painter.paint(*pair) for pair in zip(parts, triangles, strict=True)]
        materials, uv, colours = (np.concatenate(column) for column in zip(*painted, strict=True))
        return replace(
            model,
            materials=painter.materials,
            face_materials=materials[rows],
            uv=uv[rows[:, None], corners],
            colours=colours[rows[:, None], corners],
            missing=painter.textures.missing,
        )
    finally:
        clear_scene()


def _placed(
    parts: list[Part], triangles: list[Triangles], origin: np.ndarray
) -> tuple[Model, np.ndarray, np.ndarray]:
    """Every instance in its place, and each face's row (F,) and corners (F, 3) in `triangles`."""
    columns: list[tuple[Any, ...]] = []
    first_vertex = first_row = 0
    for part, own in zip(parts, triangles, strict=True):
        points = positions(part.mesh).astype(np.float64)
        rows = first_row + np.arange(len(own.vertices))
        for matrix in _Y_UP @ part.matrices:
            # A mirrored instance is wound the other way, so that it still faces outwards.
            corners = [0, 2, 1] if np.linalg.det(matrix[:, :3]) < 0 else [0, 1, 2]
            vertices = points @ matrix[:, :3].T + (matrix[:, 3] + origin)
            faces = own.vertices[:, corners].astype(np.int64) + first_vertex
            columns.append((vertices, faces, rows, np.tile(np.uint8(corners), (len(rows), 1))))
            first_vertex += len(points)
        first_row += len(rows)
    vertices, faces, rows, order = map(np.concatenate, zip(*columns, strict=True))
    limits.check_corners(vertices, faces)
    return plain_model(vertices, faces), rows, order
