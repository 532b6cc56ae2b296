"""A model's triangles as a path tracer needs them: no two in one place, and smoothly shaded."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from pipeline.formats.colours import srgb
from pipeline.formats.model import Material, Model
from pipeline.render.normals import smooth_normals

LIFT = 1e-4  # A sixtieth of a pixel at 256 px, and a thousand float32 steps.


@dataclass(frozen=True)
class Surface:
    """Triangles that share no vertices, in the normalised frame. The arrays are float32.

    `corners` and `normals` are (F, 3, 3), `uv` is (F, 3, 2), and `colours` (F, 3, 3) is linear RGB.
    `face_shaders` (F,) counts from 1 into `textured`, with 0 for a face that shows its colours.
    Those materials have opaque textures, which `colours` multiply only if the material `tints`.
    """

    corners: np.ndarray
    normals: np.ndarray
    colours: np.ndarray
    uv: np.ndarray
    textured: list[Material]
    face_shaders: np.ndarray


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
        colours = np.repeat(palette[face_materials, None], 3, axis=1)
    else:
        colours = model.colours[kept]

    textured: list[Material] = []
    shaders, known = np.zeros(len(palette), dtype=np.int32), {}
    mapped = np.isfinite(uv).all(axis=(1, 2))
    for index in np.unique(face_materials[mapped]):
        material = model.materials[index]
        if material.texture is not None:
            key = id(material.texture), material.tints, material.extension, material.interpolation
            if key not in known:
                textured.append(
                    replace(material, texture=_filled(material.texture, palette[index]))
                )
                known[key] = len(textured)
            shaders[index] = known[key]

    lifts = _lifts(face_materials, len(model.materials))
    return Surface(
        corners=(corners + (lifts[:, None] * flat_normals)[:, None]).astype(np.float32),
        normals=smooth_normals(corners).astype(np.float32),
        colours=colours.astype(np.float32),
        uv=np.where(mapped[:, None, None], uv, 0).astype(np.float32),
        textured=textured,
        face_shaders=shaders[face_materials] * mapped,
    )


def _lifts(face_materials: np.ndarray, materials: int) -> np.ndarray:
    """How far to move each face along its own normal, (F,).

    Faces that coincide shadow each other into black speckle, and ShapeNet doubles most of its faces
    with reversed winding. Lifted, each is in front on its own side. Of two that overlap and face
    the same way, the later material wins, and within one material, chance.
    """
    chance = np.random.default_rng(0).random(len(face_materials))
    return LIFT * (1 + 2 * (face_materials + 0.8 * chance) / materials)


def _filled(texture: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """`texture` with its holes filled: what lies under them is often black.

    The fill is the mean of what is visible, or `colour` (3,) if nothing is.
    """
    rgb, alpha = texture.reshape(-1, 4)[:, :3], texture[..., 3].ravel()
    if alpha.min() == 255:
        return texture
    fill = np.average(rgb, axis=0, weights=alpha) if alpha.any() else 255 * srgb(colour)
    image = Image.fromarray(texture)
    backing = Image.new("RGBA", image.size, (*fill.round().astype(int).tolist(), 255))
    return np.asarray(Image.alpha_composite(backing, image))
