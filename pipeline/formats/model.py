"""A mesh together with how it looks."""

from dataclasses import dataclass

import numpy as np
import trimesh

Colour = tuple[float, float, float]

DEFAULT_COLOUR: Colour = (0.7, 0.7, 0.7)


@dataclass(frozen=True, eq=False)
class Material:
    """The diffuse look of some faces.

    colour: (r, g, b) in 0-1, as the file gives it.
    texture: uint8 (H, W, 4), top row first. It replaces the colour on faces that have `uv`.
    opacity: 0-1, as the file gives it. ShapeNet holds solid parts of opacity 0.
    """

    colour: Colour = DEFAULT_COLOUR
    texture: np.ndarray | None = None
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Model:
    """One triangle mesh of F faces, with everything that an RGB render needs.

    face_materials: int (F,), indices into `materials`.
    uv: float32 (F, 3, 2) per corner, v up; NaN where a face has none.
    colours: float32 (F, 3, 3) per corner, in 0-1; None where the file colours no vertex or face.
    """

    mesh: trimesh.Trimesh
    materials: list[Material]
    face_materials: np.ndarray
    uv: np.ndarray
    colours: np.ndarray | None = None


def plain_model(vertices: np.ndarray, faces: np.ndarray) -> Model:
    """Vertices (V, 3) and faces (F, 3), unchanged and in the default material."""
    return Model(
        mesh=trimesh.Trimesh(vertices, faces, process=False),
        materials=[Material()],
        face_materials=np.zeros(len(faces), dtype=np.int64),
        uv=np.full((len(faces), 3, 2), np.nan, dtype=np.float32),
    )


def unit_rgb(colours: np.ndarray) -> np.ndarray:
    """float32 (N, 3) in 0-1, from RGB or RGBA rows of any type."""
    rgb = np.nan_to_num(np.asarray(colours)[:, :3])
    # Some scanners write 0-255 as floats, while a 0-1 file may overshoot a little.
    is_unit = rgb.dtype.kind == "f" and rgb.max() < 2
    scale = 1 if is_unit else 65535 if rgb.dtype == np.uint16 and rgb.max() > 255 else 255
    return (rgb / scale).clip(0, 1).astype(np.float32)
