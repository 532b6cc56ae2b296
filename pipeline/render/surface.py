"""A model's triangles as a path tracer needs them: no two in one place, and smoothly shaded."""

from dataclasses import dataclass

import igl
import numpy as np
from PIL import Image

from pipeline.formats.model import Model

LIFT = 1e-4  # A sixtieth of a pixel at 256 px, and a thousand float32 steps.
SMOOTH_DEGREES = 30.0
MAX_TEXTURE_SIDE = 2048  # Blender is handed 16 bytes a texel, and views show far less detail.


@dataclass(frozen=True)
class Surface:
    """Triangles that share no vertices, in the normalised frame. The arrays are float32.

    `corners` and `normals` are (F, 3, 3), `uv` is (F, 3, 2), and `colours` (F, 3, 3) is linear RGB.
    `face_textures` (F,) counts from 1 into `textures`, with 0 for a face that shows its colours.
    Each texture is opaque uint8 sRGB (H, W, 4), top row first.
    """

    corners: np.ndarray
    normals: np.ndarray
    colours: np.ndarray
    uv: np.ndarray
    textures: list[np.ndarray]
    face_textures: np.ndarray


def prepare_surface(model: Model) -> Surface:
    """The faces of `model` that have an area, in their order."""
    corners = np.asarray(model.mesh.vertices)[model.mesh.faces]
    crosses = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lengths = np.linalg.norm(crosses, axis=1)
    kept = lengths > 0
    corners, flat_normals = corners[kept], crosses[kept] / lengths[kept, None]
    face_materials, uv = model.face_materials[kept], model.uv[kept]

    palette = np.array([material.colour for material in model.materials])
    if model.colours is None:
        colours = np.repeat(_to_linear(palette)[face_materials, None], 3, axis=1)
    else:
        colours = _to_linear(model.colours[kept])

    textures: list[np.ndarray] = []
    face_textures = np.zeros(len(corners), dtype=np.int32)
    mapped = np.isfinite(uv).all(axis=(1, 2))
    slots: dict[int, int] = {}
    for index in np.unique(face_materials[mapped]):
        texture = model.materials[index].texture
        if texture is not None:
            if id(texture) not in slots:
                textures.append(_opaque_texture(texture, palette[index]))
                slots[id(texture)] = len(textures)
            face_textures[mapped & (face_materials == index)] = slots[id(texture)]

    lifts = _lifts(face_materials, len(model.materials))
    return Surface(
        corners=(corners + (lifts[:, None] * flat_normals)[:, None]).astype(np.float32),
        normals=_smooth_normals(corners).astype(np.float32),
        colours=colours.astype(np.float32),
        uv=np.where(mapped[:, None, None], uv, 0).astype(np.float32),
        textures=textures,
        face_textures=face_textures,
    )


def _lifts(face_materials: np.ndarray, materials: int) -> np.ndarray:
    """How far to move each face along its own normal, (F,).

    Faces that coincide shadow each other into black speckle, and ShapeNet doubles most of its faces
    with reversed winding. Lifted, each is in front on its own side. Of two that overlap and face
    the same way, the later material wins, and within one material, chance.
    """
    chance = np.random.default_rng(0).random(len(face_materials))
    return LIFT * (1 + 2 * (face_materials + 0.8 * chance) / materials)


def _smooth_normals(corners: np.ndarray) -> np.ndarray:
    """At each corner (F, 3, 3), the mean normal of the faces that meet there at a shallow angle."""
    # Corners are welded by their bytes, and adding zero makes -0.0 the same as 0.0.
    points = np.ascontiguousarray(corners.reshape(-1, 3), dtype=np.float32) + np.float32(0)
    _, first, welded = np.unique(points.view("V12").ravel(), return_index=True, return_inverse=True)
    vertices = corners.reshape(-1, 3)[first]
    return igl.per_corner_normals(vertices, welded.reshape(-1, 3), SMOOTH_DEGREES).reshape(-1, 3, 3)


def _opaque_texture(texture: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """`texture` at a bounded size, with its holes filled: what lies under them is often black.

    The fill is the mean of what is visible, or `colour` (3,) if nothing is.
    """
    image = Image.fromarray(texture)
    image.thumbnail((MAX_TEXTURE_SIDE, MAX_TEXTURE_SIDE))
    texels = np.asarray(image).reshape(-1, 4)
    alpha = texels[:, 3]
    if alpha.min() == 255:
        return np.asarray(image)
    fill = np.average(texels[:, :3], axis=0, weights=alpha) if alpha.any() else 255 * colour
    backing = Image.new("RGBA", image.size, (*fill.round().astype(int).tolist(), 255))
    return np.asarray(Image.alpha_composite(backing, image))


def _to_linear(srgb: np.ndarray) -> np.ndarray:
    srgb = np.clip(srgb, 0, 1)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
