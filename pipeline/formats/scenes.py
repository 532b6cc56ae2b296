"""STL and GLB, which trimesh parses, flattened into one model."""

import io
import struct
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual import ColorVisuals, TextureVisuals
from trimesh.visual.material import PBRMaterial

from pipeline.errors import MeshError
from pipeline.formats import limits
from pipeline.formats.model import Material, Model, plain_model, unit_rgb
from pipeline.formats.references import find_file, glb_header, glb_textures
from pipeline.formats.textures import texture_pixels

Decoder = Callable[[Image.Image], np.ndarray | None]

_FAN = 6
_UNREAD_EXTENSIONS = {
    "KHR_draco_mesh_compression",
    "KHR_meshopt_compression",
    "EXT_meshopt_compression",
    "EXT_mesh_gpu_instancing",
}


def read_scene(path: Path, *, appearance: bool) -> Model:
    """Every mesh of the file, placed by its node's transform, in the file's own frame."""
    scene = _parse(path, appearance)
    nodes = [scene.graph[node] for node in scene.graph.nodes_geometry]
    placed = [
        (mesh, transform)
        for transform, name in nodes
        if isinstance(mesh := scene.geometry.get(name), trimesh.Trimesh) and len(mesh.faces)
    ]
    limits.check_face_count(sum(len(mesh.faces) for mesh, _ in placed))

    decoded: dict[int, np.ndarray | None] = {}
    budget = limits.TextureBudget()

    def decode(image: Image.Image) -> np.ndarray | None:
        if id(image) not in decoded:
            decoded[id(image)] = texture_pixels(image, budget)
        return decoded[id(image)]

    parts = []
    for mesh, transform in placed:
        limits.check_corners(mesh.vertices, mesh.faces)
        mirrored = np.linalg.det(transform[:3, :3]) < 0
        faces = np.array(mesh.faces[:, ::-1] if mirrored else mesh.faces)
        part = plain_model(mesh.vertices @ transform[:3, :3].T + transform[:3, 3], faces)
        limits.check_corners(part.mesh.vertices, faces)
        parts.append(_dressed(part, mesh, decode) if appearance else part)
    return _joined(parts)


def _parse(path: Path, appearance: bool) -> trimesh.Scene:
    kind, content = path.suffix[1:].lower(), path.read_bytes()
    try:
        (_check_glb if kind == "glb" else _check_stl)(content)
        named = glb_textures(glb_header(content)) if appearance and kind == "glb" else {}
        files = {uri: find_file(path.parent, name) for uri, name in named.items()}
        return trimesh.load_scene(
            io.BytesIO(content),
            file_type=kind,
            resolver={uri: limits.read_bytes(file) for uri, file in files.items() if file},
            process=False,
            skip_materials=not appearance,
        )
    except Exception as error:  # trimesh's parsers raise whatever the damage happens to cause.
        if isinstance(error, MeshError | MemoryError) or getattr(error, "errno", None):
            raise
        raise limits.damaged(kind.upper()) from error


def _check_stl(content: bytes) -> None:
    """trimesh would return just the part of a file that is there."""
    count = int.from_bytes(content[80:84], "little")
    if len(content) != 84 + 50 * count:
        if b"endsolid" not in content[-1024:].lower():
            raise limits.damaged("STL")
        count = content.lower().count(b"endfacet")
    limits.check_face_count(count)


def _check_glb(content: bytes) -> None:
    """Refuse what trimesh would leave out, or replace by zeros, without a word."""
    magic, _, length = struct.unpack_from("<4sII", content)
    if magic != b"glTF" or len(content) < length:
        raise limits.damaged("GLB")
    header = glb_header(content)
    if any(not b.get("uri", "data:").startswith("data:") for b in header.get("buffers", ())):
        raise MeshError("the GLB keeps its geometry in another file")
    if unread := _UNREAD_EXTENSIONS.intersection(header.get("extensionsRequired", ())):
        raise MeshError(f"the GLB needs {min(unread)}, which is not read")
    for part in (part for mesh in header.get("meshes", ()) for part in mesh["primitives"]):
        numbers = part["attributes"].get("POSITION"), part.get("indices")
        arrays = [header["accessors"][number] for number in numbers if number is not None]
        if part.get("mode") == _FAN or any("sparse" in a or "bufferView" not in a for a in arrays):
            raise MeshError("the GLB has triangle fans or sparse arrays, which are not read")


def _dressed(part: Model, source: trimesh.Trimesh, decode: Decoder) -> Model:
    """`part` with the material, uv and colours that trimesh read into `source`."""
    visual, faces = source.visual, part.mesh.faces
    if isinstance(visual, ColorVisuals) and visual.kind == "vertex":
        return replace(part, colours=unit_rgb(visual.vertex_colors)[faces])
    if isinstance(visual, TextureVisuals):
        if isinstance(visual.material, PBRMaterial):
            part = replace(part, materials=[_material(visual.material, decode)])
        if visual.uv is not None and len(visual.uv) == len(source.vertices):
            part = replace(part, uv=np.asarray(visual.uv, dtype=np.float32)[faces])
        if len(colours := visual.vertex_attributes.get("color", ())) == len(source.vertices):
            part = replace(part, colours=unit_rgb(colours)[faces])
    return part


def _material(source: PBRMaterial, decode: Decoder) -> Material:
    factor = np.full(4, 255) if source.baseColorFactor is None else source.baseColorFactor
    red, green, blue, alpha = (factor / 255).tolist()
    texture = None if source.baseColorTexture is None else decode(source.baseColorTexture)
    return Material((red, green, blue), texture, alpha if source.alphaMode == "BLEND" else 1.0)


def _joined(parts: list[Model]) -> Model:
    """One model from parts of one material each."""
    vertices, faces = trimesh.util.append_faces(
        [part.mesh.vertices for part in parts], [part.mesh.faces for part in parts]
    )
    colours = None
    if any(part.colours is not None for part in parts):
        colours = np.concatenate([_colours_or_diffuse(part) for part in parts])
    return Model(
        mesh=trimesh.Trimesh(vertices, faces, process=False),
        materials=[part.materials[0] for part in parts],
        face_materials=np.repeat(np.arange(len(parts)), [len(part.uv) for part in parts]),
        uv=np.concatenate([part.uv for part in parts]),
        colours=colours,
    )


def _colours_or_diffuse(part: Model) -> np.ndarray:
    if part.colours is not None:
        return part.colours
    return np.full((len(part.uv), 3, 3), part.materials[0].colour, dtype=np.float32)
