"""Wavefront OBJ: from its statements to one model."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pipeline.errors import MeshError
from pipeline.formats import limits
from pipeline.formats.colours import vertex_colours
from pipeline.formats.model import Material, Model, plain_model
from pipeline.formats.mtl import read_materials
from pipeline.formats.obj_text import Records, read_blocks, read_corners, read_numbers
from pipeline.formats.polygons import split_faces
from pipeline.formats.textures import Textures


def read_obj(path: Path, *, appearance: bool) -> Model:
    """All of the file's faces as one triangle mesh, in the file's own frame.

    Without `appearance` no other file is opened, and the model is plain.
    """
    shape, looks = _Shape(), _Looks()
    for records in read_blocks(path):
        sizes, uv_indices, rgb = shape.read(records)
        if appearance:
            looks.read(records, sizes, uv_indices, rgb)
    limits.check_face_count(shape.face_count)

    vertices, corners = _joined(shape.vertices), _joined(shape.corners)
    triangles, polygons = split_faces(vertices, corners, _joined(shape.sizes))
    faces = corners[triangles]
    plain = plain_model(vertices, faces)
    if not appearance:
        return plain

    used, switches = np.unique(_joined(looks.switches)[polygons], return_inverse=True)
    used_names, slots = np.unique(np.array(looks.names, dtype=object)[used], return_inverse=True)
    textures = Textures()
    mapped = read_materials(path, looks.libraries, list(used_names), textures)
    materials, face_materials = [each.material for each in mapped], slots[switches]

    uv = _corner_uv(looks.uv_table(), _joined(looks.uv_corners)[triangles])
    uv *= np.float32([each.scale for each in mapped])[face_materials, None]
    uv += np.float32([each.offset for each in mapped])[face_materials, None]
    return Model(
        mesh=plain.mesh,
        materials=materials,
        face_materials=face_materials,
        uv=uv,
        colours=_corner_colours(_joined(looks.rgb), faces, materials, face_materials),
        missing=textures.missing,
    )


@dataclass
class _Shape:
    """The vertices and polygons so far, with an array for each block."""

    vertices: list[np.ndarray] = field(default_factory=list)
    corners: list[np.ndarray] = field(default_factory=list)
    sizes: list[np.ndarray] = field(default_factory=list)
    face_count: int = 0

    def read(self, records: Records) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns its faces' sizes, its corners' uv indices as written, and its vertex colours."""
        self.face_count += len(records.find(b"f"))
        limits.check_faces_so_far(self.face_count)
        try:
            columns = read_numbers(records.arguments(b"v"), width=6)
            sizes, indices = read_corners(records.arguments(b"f"))
        except (ValueError, OverflowError):
            raise MeshError("a vertex or face holds something that is not a number") from None
        self.corners.append(_from_zero(indices[:, 0], sizes, records, b"v", self.vertices))
        self.vertices.append(columns[:, :3].copy())
        self.sizes.append(sizes)
        return sizes, indices[:, 1], columns[:, 3:]


@dataclass
class _Looks:
    """The same for their appearance. `switches` gives each polygon's index into `names`."""

    libraries: list[bytes] = field(default_factory=list)
    names: list[bytes] = field(default_factory=lambda: [b""])
    """Faces before the first `usemtl` take the empty name, and so the default material."""
    switches: list[np.ndarray] = field(default_factory=list)
    rgb: list[np.ndarray] = field(default_factory=list)
    uv: list[np.ndarray] = field(default_factory=list)
    uv_corners: list[np.ndarray] = field(default_factory=list)
    has_bad_uv: bool = False

    def read(
        self, records: Records, sizes: np.ndarray, uv_indices: np.ndarray, rgb: np.ndarray
    ) -> None:
        switched = np.searchsorted(records.find(b"usemtl"), records.find(b"f"))
        self.switches.append(len(self.names) - 1 + switched)
        self.names += records.names(b"usemtl")
        self.libraries += records.names(b"mtllib")
        self.rgb.append(rgb.copy())
        self.uv_corners.append(_from_zero(uv_indices, sizes, records, b"vt", self.uv))
        try:
            padded = records.arguments(b"vt").replace(b"\n", b" 0\n")  # v is optional
            self.uv.append(read_numbers(padded, width=2))
        except ValueError:
            self.has_bad_uv = True

    def uv_table(self) -> np.ndarray:
        return np.empty((0, 2)) if self.has_bad_uv else _joined(self.uv)


def _joined(blocks: list[np.ndarray]) -> np.ndarray:
    """This empties the list, so that the blocks' memory is freed."""
    whole = np.concatenate(blocks)
    blocks.clear()
    return whole


def _from_zero(
    indices: np.ndarray,
    sizes: np.ndarray,
    records: Records,
    keyword: bytes,
    earlier: list[np.ndarray],
) -> np.ndarray:
    """Indices count `keyword`'s lines from 1, or back from their own line. 0 gives -1."""
    if (indices >= 0).all():
        return indices - 1
    so_far = sum(map(len, earlier)) + np.searchsorted(records.find(keyword), records.find(b"f"))
    return np.where(indices < 0, np.repeat(so_far, sizes) + indices, indices - 1)


def _corner_uv(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """float32 (F, 3, 2) from the `vt` lines; NaN on faces with an absent or unusable corner."""
    usable = np.append((np.abs(table) < limits.MAX_COORDINATE).all(axis=1), False)
    indices = indices.clip(-1, len(table))
    rows = np.where(usable[:, None], np.vstack([table, [0, 0]]), np.nan).astype(np.float32)
    uv = rows[indices]
    uv[~usable[indices].all(axis=1)] = np.nan
    return uv


def _corner_colours(
    rgb: np.ndarray, faces: np.ndarray, materials: list[Material], face_materials: np.ndarray
) -> np.ndarray | None:
    """float32 (F, 3, 3) from vertex colours (V, 3), or from the materials' where they are NaN."""
    coloured = np.isfinite(rgb).all(axis=1)
    if not coloured.any():
        return None
    own = vertex_colours(np.where(coloured[:, None], rgb, 0)).astype(np.float32)
    diffuse = np.array([material.colour for material in materials], np.float32)[face_materials]
    return np.where(coloured[faces, None], own[faces], diffuse[:, None])
