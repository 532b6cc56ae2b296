"""The nodes of a glTF file, in a form that Blender's objects can hold."""

import numpy as np
from scipy.spatial.transform import Rotation

from pipeline.formats.scenes.gltf_buffers import Json

INSTANCING = "EXT_mesh_gpu_instancing"
_KEPT = ("children", "matrix", "translation", "rotation", "scale")
_KEPT_IF_SHOWN = ("mesh", "skin", "weights")


def shown_nodes(header: Json) -> list[Json]:
    """All nodes, since any may be a joint. Only the default scene's visible ones keep a mesh."""
    nodes = header.get("nodes", [])
    children = [child for node in nodes for child in node.get("children", ())]
    if len(children) != len(set(children)):
        raise ValueError("a node has two parents")
    if header.get("scenes"):
        pending = list(header["scenes"][header.get("scene", 0)].get("nodes", ()))
    else:
        pending = sorted(set(range(len(nodes))) - set(children))

    plain = [{key: node[key] for key in _KEPT if key in node} for node in nodes]
    seen = set()
    for number in pending:
        node, extensions = nodes[number], nodes[number].get("extensions", {})
        if number not in seen and extensions.get("KHR_node_visibility", {}).get("visible", True):
            seen.add(number)
            pending += node.get("children", ())
            plain[number] |= {key: node[key] for key in _KEPT_IF_SHOWN if key in node}
            if INSTANCING in extensions:
                plain[number]["extensions"] = {INSTANCING: extensions[INSTANCING]}
    return plain


def hold_precision(nodes: list[Json]) -> np.ndarray:
    """Restate the nodes' transforms, so that Blender loses nothing of them.

    Its objects cannot shear, and at map coordinates their float32 cannot tell centimetres apart.
    So the scene is moved near the origin. Returns the point (3,) that was moved there.
    """
    parents = {child: node for node in nodes for child in node.get("children", ())}
    for number in range(len(nodes)):
        if "matrix" in nodes[number] and (outer := _take_apart(nodes[number])):
            nodes.append(outer | {"children": [number]})
            if parent := parents.get(number):
                parent["children"][parent["children"].index(number)] = len(nodes) - 1
                parents[len(nodes) - 1] = parent
            parents[number] = nodes[-1]

    number_of = {id(node): number for number, node in enumerate(nodes)}
    first = next(number for number, node in enumerate(nodes) if "mesh" in node)
    while first in parents:
        first = number_of[id(parents[first])]
    origin = np.array(nodes[first].get("translation", [0, 0, 0]), dtype=np.float64)
    for number, node in enumerate(nodes):
        if number not in parents:
            node["translation"] = (node.get("translation", [0, 0, 0]) - origin).tolist()
    return origin


def _take_apart(node: Json) -> Json | None:
    """Give `node` a translation, rotation and scale in place of its matrix.

    If the matrix shears, it takes two nodes: the one that is returned must become the parent.
    """
    matrix = np.reshape(node.pop("matrix"), (4, 4)).T.astype(np.float64)
    linear, translation = matrix[:3, :3], matrix[:3, 3].tolist()
    scale = np.linalg.norm(linear, axis=0)
    if scale.all() and np.allclose((linear / scale).T @ (linear / scale), np.eye(3), atol=1e-5):
        node |= {"translation": translation, **_turn_and_scale(linear / scale, scale)}
        return None
    outer, scale, inner = np.linalg.svd(linear)
    node |= {"translation": [0, 0, 0], **_turn_and_scale(inner, np.ones(3))}
    return {"translation": translation, **_turn_and_scale(outer, scale)}


def _turn_and_scale(axes: np.ndarray, scale: np.ndarray) -> Json:
    sign = np.sign(np.linalg.det(axes))
    rotation = Rotation.from_matrix(sign * axes).as_quat()
    return {"rotation": rotation.tolist(), "scale": (sign * scale).tolist()}
