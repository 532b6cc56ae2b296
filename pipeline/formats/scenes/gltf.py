"""A copy of a glTF file that holds its default scene at rest, for Blender to import.

Given the file itself, Blender would also show other scenes and hidden nodes, start an animation,
and refuse the whole file for an extension that changes neither shape nor base colour.
"""

import json
import os
import struct
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from pipeline.errors import MeshError
from pipeline.formats import limits
from pipeline.formats.companions import find_uri, gltf_header, is_external
from pipeline.formats.finding import Finder, name_parts
from pipeline.formats.scenes.gltf_buffers import DRACO, MESHOPT, Buffers, Json
from pipeline.formats.scenes.gltf_nodes import INSTANCING, restate, shown_nodes

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_PICTURES = ("EXT_texture_webp", "EXT_texture_avif", "MSFT_texture_dds", "KHR_texture_basisu")
_READ = (DRACO, *MESHOPT, INSTANCING, *_PICTURES, "KHR_mesh_quantization", "KHR_texture_transform")
_HARMLESS = (
    "KHR_materials_", "EXT_materials_", "KHR_lights_", "EXT_lights_", "KHR_node_", "KHR_xmp",
    "KHR_animation_pointer", "KHR_interactivity", "KHR_audio", "KHR_physics_", "MSFT_lod",
)  # fmt: skip
"""How the names start of extensions that a file may require, though a still view needs no more."""
_ATTRIBUTES = ("POSITION", "JOINTS_", "WEIGHTS_", "TEXCOORD_", "COLOR_0")


def write_still_copy(path: Path, copy: Path, appearance: bool) -> np.ndarray:
    """Write a .gltf, and its buffers beside it. Returns the point (3,) that became the origin."""
    try:
        with path.open("rb") as file:
            header = gltf_header(file)
            _check_readable(header)
            buffers = Buffers(header, file, path.parent)
        nodes = shown_nodes(header)
        meshes = _shown_meshes(header, nodes, buffers, appearance)
        skins, origin = restate(nodes, header.get("skins", []), buffers)
        children = {child for node in nodes for child in node.get("children", ())}
        still = {
            "asset": {"version": "2.0"},
            "scene": 0,
            "scenes": [{"nodes": sorted(set(range(len(nodes))) - children)}],
            "nodes": nodes,
            "meshes": meshes,
            "skins": skins,
            **(_base_colours(header, path.parent) if appearance else {}),
            **buffers.write(copy.parent),
        }
        copy.write_text(json.dumps(still, allow_nan=False))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, struct.error) as e:
        raise limits.damaged("glTF") from e
    return origin


def _check_readable(header: Json) -> None:
    asset = header["asset"]
    version = str(asset.get("minVersion", asset["version"]))
    if not version.startswith("2.0" if "minVersion" in asset else "2"):
        raise MeshError(f"glTF {version[:8]} is not read; convert it to glTF 2.0")
    for name in header.get("extensionsRequired", ()):
        if not name.startswith((*_READ, *_HARMLESS)):
            raise MeshError(f"it needs the glTF extension {name[:60]}, which is not read")


def _shown_meshes(
    header: Json, nodes: list[Json], buffers: Buffers, appearance: bool
) -> list[Json]:
    """The triangles of the meshes that `nodes` use, which are renumbered to match."""
    surfaces: dict[int, list[tuple[Json, int]]] = {}
    faces = 0
    for node in nodes:
        if (mesh := node.get("mesh")) is not None:
            if mesh not in surfaces:
                counted = ((p, _faces(header, p)) for p in header["meshes"][mesh]["primitives"])
                surfaces[mesh] = [(primitive, count) for primitive, count in counted if count > 0]
            each = node.get("extensions", {}).get(INSTANCING, {}).get("attributes", {}).values()
            copies = max((header["accessors"][number]["count"] for number in each), default=1)
            faces += copies * sum(count for _, count in surfaces[mesh])
    limits.check_face_count(faces)

    meshes: list[Json] = []
    numbers: dict[tuple[Any, ...], int] = {}
    for node in nodes:
        if surfaces.get(mesh := node.pop("mesh", None)):
            weights = node.pop("weights", header["meshes"][mesh].get("weights", []))
            if (mesh, *weights) not in numbers:
                numbers[mesh, *weights] = len(meshes)
                parts = [_plain(buffers.decoded(p), appearance) for p, _ in surfaces[mesh]]
                meshes.append({"primitives": parts, "weights": weights})
            node["mesh"] = numbers[mesh, *weights]
    return meshes


def _faces(header: Json, primitive: Json) -> int:
    mode, positions = primitive.get("mode", _TRIANGLES), primitive["attributes"].get("POSITION")
    if mode not in (_TRIANGLES, _STRIP, _FAN) or positions is None:
        return 0
    corners = header["accessors"][primitive.get("indices", positions)]["count"]
    return corners // 3 if mode == _TRIANGLES else corners - 2


def _plain(primitive: Json, appearance: bool) -> Json:
    wanted = _ATTRIBUTES if appearance else _ATTRIBUTES[:3]
    attributes = {k: v for k, v in primitive["attributes"].items() if k.startswith(wanted)}
    kept = ("indices", "mode", "targets", *["material"] * appearance)
    return {key: primitive[key] for key in kept if key in primitive} | {"attributes": attributes}


def _base_colours(header: Json, folder: Path) -> Json:
    """The materials without their other maps, and the pictures wherever they are found."""
    materials = []
    for material in header.get("materials", ()):
        given = material.get("pbrMetallicRoughness", {})
        if older := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
            given = {key.replace("diffuse", "baseColor"): value for key, value in older.items()}
        base = {key: value for key, value in given.items() if key.startswith("baseColor")}
        alpha = {key: value for key, value in material.items() if key.startswith("alpha")}
        materials.append(alpha | {"pbrMetallicRoughness": base})

    textures = []
    for texture in header.get("textures", ()):
        offers = (texture, *(texture.get("extensions", {}).get(name, {}) for name in _PICTURES))
        source = next((offer["source"] for offer in offers if "source" in offer), None)
        textures.append({"source": source, "sampler": texture.get("sampler")})

    images, finder = header.get("images", []), Finder()
    for image in filter(is_external, images):
        found = find_uri(finder, folder, image["uri"])
        lost = f"{quote(os.fsencode(folder))}/{name_parts(image['uri'])[-1]}"
        image["uri"] = quote(os.fsencode(found.resolve())) if found else lost
    # Cycles has one filter for both ways, and it is up close that the choice shows.
    samplers = [sampler | {"minFilter": None} for sampler in header.get("samplers", ())]
    return {"materials": materials, "textures": textures, "images": images, "samplers": samplers}
