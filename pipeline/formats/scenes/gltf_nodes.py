"""The nodes of a glTF file, in a form that Blender's objects can hold."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from pipeline.formats.scenes.gltf_buffers import Buffers, Json

INSTANCING = "EXT_mesh_gpu_instancing"
_KEPT = ("children", "matrix", "translation", "rotation", "scale")
_KEPT_IF_SHOWN = ("mesh", "skin", "weights")


def shown_nodes(header: Json) -> list[Json]:
    """All nodes, since any may be a joint. Only the default scene's visible ones keep a mesh."""
    nodes = header.get("nodes", [])
    children = [child for node in nodes for child in node.get("children", ())]
    roots = sorted(set(range(len(nodes))) - set(children))
    if len(children) != len(set(children)) or len(_below(nodes, roots)) != len(nodes):
        raise ValueError("the nodes are not a forest")
    if header.get("scenes"):
        roots = header["scenes"][header.get("scene", 0)].get("nodes", [])

    hidden = [
        number
        for number, node in enumerate(nodes)
        if not node.get("extensions", {}).get("KHR_node_visibility", {}).get("visible", True)
    ]
    plain = [{key: node[key] for key in _KEPT if key in node} for node in nodes]
    for number in _below(nodes, roots) - _below(nodes, hidden):
        node = nodes[number]
        plain[number] |= {key: node[key] for key in _KEPT_IF_SHOWN if key in node}
        if instances := node.get("extensions", {}).get(INSTANCING):
            plain[number]["extensions"] = {INSTANCING: instances}
    return plain


def _below(nodes: list[Json], tops: list[int]) -> set[int]:
    """The numbers of those nodes and of all their descendants."""
    found, pending = set(tops), list(tops)
    for number in pending:
        pending += (new := set(nodes[number].get("children", ())) - found)
        found |= new
    return found


def restate(
    nodes: list[Json], skins: list[Json], buffers: Buffers
) -> tuple[list[Json], np.ndarray]:
    """Change the nodes so that Blender loses nothing of their transforms.

    Returns the skins that go with them, and the point (3,) that has been moved to the origin.
    """
    joints = [_bound_joints(nodes, skin, buffers) for skin in skins]
    parents = _without_matrices(nodes)
    origin = _move_to_origin(nodes, parents)
    restated = []
    for own in joints:
        bones = own + sorted({above for joint in own for above in _above(joint, parents)})
        unit = buffers.add(np.tile(np.eye(4, dtype=np.float32).ravel(), (len(bones), 1)))
        restated.append({"joints": bones, "inverseBindMatrices": unit})
    return restated, origin


def _bound_joints(nodes: list[Json], skin: Json, buffers: Buffers) -> list[int]:
    """New joints, one under each of the skin's, which take its inverse bind matrix as theirs.

    Blender's bones have no scale at rest, so it would blend twice, and wrongly, to make up for one.
    With these, and all nodes above them as further joints, every bone rests at the origin.
    """
    matrices = np.tile(np.eye(4).ravel(), (len(skin["joints"]), 1))
    if "inverseBindMatrices" in skin:
        matrices = buffers.floats(skin["inverseBindMatrices"], 16)[: len(matrices)]
    for joint, matrix in zip(skin["joints"], matrices, strict=True):
        nodes[joint].setdefault("children", []).append(len(nodes))
        nodes.append({"matrix": matrix})
    return list(range(len(nodes) - len(matrices), len(nodes)))


def _without_matrices(nodes: list[Json]) -> dict[int, int]:
    """Returns each node's parent."""
    parents = {child: n for n, node in enumerate(nodes) for child in node.get("children", ())}
    for number in range(len(nodes)):
        if "matrix" in nodes[number] and (outer := _take_apart(nodes[number])):
            if number in parents:
                siblings = nodes[parents[number]]["children"]
                siblings[siblings.index(number)] = len(nodes)
                parents[len(nodes)] = parents[number]
            parents[number] = len(nodes)
            nodes.append(outer | {"children": [number]})
    return parents


def _above(number: int, parents: dict[int, int]) -> Iterator[int]:
    while number in parents:
        yield (number := parents[number])


def _move_to_origin(nodes: list[Json], parents: dict[int, int]) -> np.ndarray:
    """At map coordinates, Blender's float32 cannot tell centimetres apart."""
    first = next(number for number, node in enumerate(nodes) if "mesh" in node)
    root = [first, *_above(first, parents)][-1]
    origin = np.array(nodes[root].get("translation", [0, 0, 0]), dtype=np.float64)
    for number, node in enumerate(nodes):
        if number not in parents:
            node["translation"] = (node.get("translation", [0, 0, 0]) - origin).tolist()
    return origin


def _take_apart(node: Json) -> Json | None:
    """Give `node` a translation, rotation and scale in place of its matrix.

    Blender's objects cannot shear, so that takes two: a node that is returned must be the parent.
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
