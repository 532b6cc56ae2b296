"""The base colour in a Blender material's nodes.

Importers build it as a product: a colour, times a picture, times the mesh's own colours.
"""

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

_COATINGS = {
    "BSDF_TRANSPARENT", "HOLDOUT", "BSDF_RAY_PORTAL",
    "BSDF_GLOSSY", "BSDF_REFRACTION", "BSDF_SHEEN", "BSDF_TRANSLUCENT",
}  # fmt: skip
"""Shaders that are mixed in for an effect, and whose colour is not the surface's."""


@dataclass(frozen=True)
class Lookup:
    """An image at `uv @ matrix + offset`. The empty name is that of the default UV map."""

    image: Any
    extension: str
    interpolation: str
    uv_map: str
    matrix: np.ndarray
    offset: np.ndarray


@dataclass
class Product:
    """The factors of a base colour. The empty name is that of the default colour attribute."""

    colour: np.ndarray = field(default_factory=lambda: np.ones(3))
    lookups: list[Lookup] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)


class _NotAProduct(Exception):
    pass


def make_shaders_emit_their_colours() -> None:
    """Rewire every material, so that its surface emits its base colour and does nothing else."""
    groups = [group for group in bpy.data.node_groups if group.type == "SHADER"]
    for tree in (*groups, *(material.node_tree for material in bpy.data.materials)):
        nodes = list(tree.nodes) if tree else []
        for node in nodes:
            if node.type in ("MIX_SHADER", "ADD_SHADER"):
                _drop_coating(tree, node)
        for node in nodes:
            colour = node.inputs.get("Base Color") or node.inputs.get("Color")
            if colour and node.type != "GROUP" and [o.type for o in node.outputs] == ["SHADER"]:
                emission = tree.nodes.new("ShaderNodeEmission")
                emission.inputs["Color"].default_value = colour.default_value
                for link in colour.links:
                    tree.links.new(link.from_socket, emission.inputs["Color"])
                _redirect(tree, node.outputs[0], emission.outputs[0])


def as_product(material: Any) -> Product | None:
    """Of a material that emits its base colour; None if its nodes compute anything more."""
    inlined = material.inline_shader_nodes()  # without groups, reroutes and muted nodes
    output = inlined.node_tree and inlined.node_tree.get_output_node("CYCLES")
    if not (output and output.inputs["Surface"].is_linked):
        return Product(np.array(material.diffuse_color[:3]))
    product = Product()
    try:
        _multiply(product, output.inputs["Surface"])
    except _NotAProduct:
        return None
    return product if len(product.lookups) <= 1 else None


def _drop_coating(tree: Any, mixer: Any) -> None:
    links = [socket.links[0] for socket in mixer.inputs if socket.type == "SHADER" and socket.links]
    links.sort(
        key=lambda link: (link.from_node.type in _COATINGS, link.from_node.type == "EMISSION")
    )
    if links and (
        mixer.type == "ADD_SHADER" or len(links) == 1 or links[1].from_node.type in _COATINGS
    ):
        _redirect(tree, mixer.outputs[0], links[0].from_socket)


def _redirect(tree: Any, old: Any, new: Any) -> None:
    for target in [link.to_socket for link in old.links]:
        tree.links.new(new, target)


def _multiply(product: Product, socket: Any) -> None:
    if not socket.is_linked:
        product.colour *= socket.default_value[:3]
        return
    node, output = socket.links[0].from_node, socket.links[0].from_socket
    used = [each for each in node.inputs if each.enabled]
    match node.type, output.name:
        case "EMISSION", _:
            _multiply(product, node.inputs["Color"])
        case "RGB", _:
            product.colour *= output.default_value[:3]
        case (("MIX" | "MIX_RGB"), _) if output.type == "RGBA" and node.blend_type == "MULTIPLY":
            if _constant(used[0]) != 1:
                raise _NotAProduct
            _multiply(product, used[1])
            _multiply(product, used[2])
        case "VERTEX_COLOR", "Color":
            product.attributes.append(node.layer_name)
        case "ATTRIBUTE", ("Color" | "Vector") if node.attribute_type == "GEOMETRY":
            product.attributes.append(node.attribute_name)
        case "TEX_IMAGE", "Color" if _is_plain_picture(node):
            place = _coordinates(node.inputs["Vector"])
            product.lookups.append(
                Lookup(node.image.original, node.extension, node.interpolation, *place)
            )
        case _:
            raise _NotAProduct


def _is_plain_picture(node: Any) -> bool:
    image = node.image
    # A file that Blender cannot decode has no colour space.
    is_srgb_file = (
        image and image.source == "FILE" and image.colorspace_settings.name in ("sRGB", "")
    )
    return bool(is_srgb_file) and node.projection == "FLAT" and node.extension != "CLIP"


def _coordinates(socket: Any) -> tuple[str, np.ndarray, np.ndarray]:
    """The UV map that feeds `socket`, and the matrix (2, 2) and offset (2,) on the way."""
    if not socket.is_linked:
        return "", np.eye(2), np.zeros(2)
    node = socket.links[0].from_node
    match node.type, socket.links[0].from_socket.name:
        case (("TEX_COORD" | "UVMAP"), "UV"):
            return getattr(node, "uv_map", ""), np.eye(2), np.zeros(2)
        case "MAPPING", _ if node.vector_type == "POINT" and node.inputs["Vector"].is_linked:
            shift, turn, scale = (
                _constant(node.inputs[n]) for n in ("Location", "Rotation", "Scale")
            )
            if not turn[:2].any():
                cos, sin = np.cos(turn[2]), np.sin(turn[2])
                step = scale[:2, None] * [[cos, sin], [-sin, cos]]
                name, matrix, offset = _coordinates(node.inputs["Vector"])
                return name, matrix @ step, offset @ step + shift[:2]
    raise _NotAProduct


def _constant(socket: Any) -> np.ndarray:
    if socket.is_linked:
        raise _NotAProduct
    return np.array(socket.default_value)
