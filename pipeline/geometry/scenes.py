"""OFF, PLY, STL and GLB, which trimesh parses, flattened into one model."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual import ColorVisuals, TextureVisuals
from trimesh.visual.material import PBRMaterial

from pipeline.errors import MeshError
from pipeline.geometry import limits
from pipeline.geometry.model import Material, Model, plain_model
from pipeline.geometry.textures import find_file, read_texture, texture_pixels

Decoder = Callable[[Image.Image], np.ndarray | None]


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

    def decode(image: Image.Image) -> np.ndarray | None:
        if id(image) not in decoded:
            decoded[id(image)] = texture_pixels(image)
        return decoded[id(image)]

    parts = []
    for mesh, transform in placed:
        limits.check_corners(mesh.vertices, mesh.faces)
        mirrored = np.linalg.det(transform[:3, :3]) < 0
        faces = np.array(mesh.faces[:, ::-1] if mirrored else mesh.faces)
        part = plain_model(mesh.vertices @ transform[:3, :3].T + transform[:3, 3], faces)
        limits.check_corners(part.mesh.vertices, faces)
        parts.append(_dressed(part, mesh, decode) if appearance else part)
    model = _joined(parts)
    if appearance and path.suffix.lower() == ".ply":
        return replace(model, materials=[Material(texture=_ply_texture(path))])
    return model


def _parse(path: Path, appearance: bool) -> trimesh.Scene:
    kind = path.suffix[1:].lower()
    content = path.read_bytes()
    if kind == "off":
        content = re.sub(rb"#[^\r\n]*", b"", content)
    try:
        scene = trimesh.load_scene(
            io.BytesIO(content),
            file_type=kind,
            process=False,
            skip_materials=not (appearance and kind == "glb"),
        )
        complete = _is_complete(kind, content)
    except Exception as error:  # trimesh's parsers raise whatever the damage happens to cause.
        raise MeshError(f"not a valid {kind.upper()} file: damaged or truncated") from error
    if not complete:
        raise MeshError("the file is truncated or damaged")
    return scene


def _is_complete(kind: str, content: bytes) -> bool:
    """Whether a file is as long as it says. trimesh often returns just the part that is there."""
    if kind == "glb":
        return len(content) >= int.from_bytes(content[8:12], "little")
    if kind == "stl":
        binary_size = 84 + 50 * int.from_bytes(content[80:84], "little")
        return len(content) == binary_size or b"endsolid" in content[-1024:].lower()
    if kind == "ply":
        header, _, body = content.partition(b"end_header")
        if b"format ascii" not in header:
            return True
        counts = re.findall(rb"(?m)^element\s+\S+\s+(\d+)", header)
        ends_in_faces = re.findall(rb"(?m)^element\s+(\S+)", header)[-1] == b"face"
    else:
        header, _, body = content.partition(b"OFF")[2].lstrip().partition(b"\n")
        counts, ends_in_faces = header.split()[:2], True
    lines = [line for line in body.splitlines() if line.strip()]
    expected = sum(map(int, counts))
    if len(lines) < expected:
        return False
    if not ends_in_faces or not int(counts[-1]):
        return True
    size, *corners = lines[expected - 1].split()
    return len(corners) >= int(size)


def _ply_texture(path: Path) -> np.ndarray | None:
    with path.open("rb") as file:
        named = re.search(rb"(?i)comment TextureFile ([^\r\n]+)", file.read(4096))
    found = named and find_file(path.parent, named[1].strip().decode(errors="surrogateescape"))
    return read_texture(found) if found else None


def _dressed(part: Model, source: trimesh.Trimesh, decode: Decoder) -> Model:
    """`part` with the material, uv and colours that trimesh read into `source`."""
    visual, faces = source.visual, part.mesh.faces
    if isinstance(visual, ColorVisuals) and visual.kind == "vertex":
        return replace(part, colours=_unit_rgb(visual.vertex_colors)[faces])
    if isinstance(visual, ColorVisuals) and visual.kind == "face":
        if len(visual.face_colors) != len(faces):
            return part
        return replace(part, colours=_unit_rgb(visual.face_colors)[:, None].repeat(3, axis=1))
    if isinstance(visual, TextureVisuals):
        if isinstance(visual.material, PBRMaterial):
            part = replace(part, materials=[_material(visual.material, decode)])
        if visual.uv is not None and len(visual.uv) == len(source.vertices):
            part = replace(part, uv=np.asarray(visual.uv, dtype=np.float32)[faces])
        if len(colours := visual.vertex_attributes.get("color", ())) == len(source.vertices):
            part = replace(part, colours=_unit_rgb(colours)[faces])
    return part


def _material(source: PBRMaterial, decode: Decoder) -> Material:
    factor = np.full(4, 255) if source.baseColorFactor is None else source.baseColorFactor
    red, green, blue, alpha = (factor / 255).tolist()
    texture = None if source.baseColorTexture is None else decode(source.baseColorTexture)
    return Material((red, green, blue), texture, alpha if source.alphaMode == "BLEND" else 1.0)


def _unit_rgb(colours: np.ndarray) -> np.ndarray:
    """float32 (N, 3) in 0-1, from RGB or RGBA rows of any type."""
    scale = np.iinfo(colours.dtype).max if colours.dtype.kind in "iu" else 1
    return (np.asarray(colours)[:, :3] / scale).clip(0, 1).astype(np.float32)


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
