"""A mesh together with how it looks. Colours are linear RGB in 0-1, and textures are sRGB."""

from dataclasses import dataclass

import numpy as np
import trimesh

from pipeline.formats.colours import DEFAULT_COLOUR, Colour


@dataclass(frozen=True, eq=False)
class Material:
    """The base colour of some faces.

    texture: uint8 (H, W, 4), top row first. It shows on the faces that have `uv`.
    tints: whether the colour multiplies the texture, as in glTF, or gives way to it, as in OBJ.
    extension, interpolation: how the texture is looked up, in the words of Blender's image node.
    """

    colour: Colour = DEFAULT_COLOUR
    texture: np.ndarray | None = None
    tints: bool = False
    extension: str = "REPEAT"
    interpolation: str = "Linear"


@dataclass(frozen=True, eq=False)
class Model:
    """One triangle mesh of F faces, with everything that an RGB render needs.

    face_materials: int (F,), indices into `materials`.
    uv: float32 (F, 3, 2) per corner, v up; NaN where a face has none.
    colours: float32 (F, 3, 3) per corner, in place of the materials' colours; None where the file
        colours no vertex or face.
    missing: the names of the textures and material libraries that could not be found or read.
    """

    mesh: trimesh.Trimesh
    materials: list[Material]
    face_materials: np.ndarray
    uv: np.ndarray
    colours: np.ndarray | None = None
    missing: tuple[str, ...] = ()


def plain_model(vertices: np.ndarray, faces: np.ndarray) -> Model:
    """Vertices (V, 3) and faces (F, 3), unchanged and in the default material."""
    return Model(
        mesh=trimesh.Trimesh(vertices, faces, process=False),
        materials=[Material()],
        face_materials=np.zeros(len(faces), dtype=np.int64),
        uv=np.broadcast_to(np.float32(np.nan), (len(faces), 3, 2)),
    )
