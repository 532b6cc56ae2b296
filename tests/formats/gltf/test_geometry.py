"""The triangles of a glTF file: primitives, accessors, nodes, skins and compression."""

import copy
import importlib.util

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from pipeline.formats.mesh import load_model
from tests.formats.gltf.builder import (
    SQUARE,
    TYPES,
    UV,
    Gltf,
    assert_squares,
    with_draco,
    with_meshopt,
)

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("bpy"), reason="no bpy")


def matrix_of(translation=(0, 0, 0), rotation=(0, 0, 0, 1), scale=(1, 1, 1), **_):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(rotation).as_matrix() * scale, translation
    return matrix


def moved(matrix, points=SQUARE):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


@pytest.mark.parametrize(
    ("mode", "order"), [(4, [0, 1, 2, 0, 2, 3]), (5, [1, 2, 0, 3]), (6, [0, 1, 2, 3])]
)
@pytest.mark.parametrize("index_type", ["u1", "u2", "u4", None])
def test_triangles_strips_and_fans(gltf, glb, mode, order, index_type):
    gltf.part["mode"] = mode
    if index_type:
        gltf.part["indices"] = gltf.accessor(np.array(order, index_type)[:, None])
    else:
        gltf.attribute(POSITION=SQUARE[order], TEXCOORD_0=UV[order])
        del gltf.part["indices"]
    assert_squares(gltf.save(glb), SQUARE)


def test_points_lines_and_empty_primitives_are_ignored(gltf, glb):
    far = {"POSITION": gltf.accessor(SQUARE + 90)}
    others = [{"attributes": far, "mode": mode} for mode in range(4)] + [{"attributes": {}}]
    gltf["meshes"][0]["primitives"][:0] = others
    gltf["scenes"][0]["nodes"] += [gltf.add("nodes", mesh=gltf.add("meshes", primitives=others))]
    assert_squares(gltf.save(glb), SQUARE)


def test_interleaved_attributes(gltf, glb):
    view = gltf.view(np.hstack([UV, SQUARE]).tobytes(), byteStride=20)
    gltf.part["attributes"]["POSITION"] = gltf.accessor(SQUARE, bufferView=view, byteOffset=8)
    assert_squares(gltf.save(glb), SQUARE)


@pytest.mark.parametrize("has_base", [True, False])
def test_sparse_accessors(gltf, glb, has_base):
    rows = np.uint8([2] if has_base else [1, 2, 3])
    wanted = SQUARE.copy()
    wanted[2] = (2, 2, 1)
    positions = gltf["accessors"][gltf.part["attributes"]["POSITION"]]
    positions["sparse"] = {
        "count": len(rows),
        "indices": {"bufferView": gltf.view(rows.tobytes()), "componentType": TYPES["u1"]},
        "values": {"bufferView": gltf.view(wanted[rows].tobytes())},
    }
    if not has_base:
        del positions["bufferView"]
    assert_squares(gltf.save(glb), wanted)


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize("kind", ["i1", "u1", "i2", "u2"])
def test_quantised_positions(gltf, glb, kind, normalized):
    top = np.iinfo(kind).max
    padded = np.pad(SQUARE * top, [(0, 0), (0, 1)]).astype(kind)
    view = gltf.view(padded.tobytes(), byteStride=padded.strides[0])
    number = gltf.accessor(padded[:, :3], bufferView=view, normalized=normalized)
    gltf.part["attributes"]["POSITION"] = number
    gltf.node["scale"] = 3 * [1 if normalized else 1 / top]
    gltf.require("KHR_mesh_quantization")
    assert_squares(gltf.save(glb), SQUARE)


@settings(max_examples=12)
@given(st.integers(0, 999))
def test_nested_transforms_that_mirror_or_shear(tmp_path_factory, seed):
    gltf, rng, world, squares = Gltf(), np.random.default_rng(seed), np.eye(4), []
    gltf["nodes"].clear()
    for depth in range(4):
        node = {"translation": rng.normal(size=3), "rotation": Rotation.random(rng=rng).as_quat()}
        node["scale"] = rng.uniform(0.5, 2, 3) * rng.choice([-1, 1], 3)
        local = matrix_of(**node)
        if form := rng.integers(3):
            local[0, :3] += (form - 1) * local[1, :3]
            node = {"matrix": local.T.ravel()}
        world = world @ local
        squares.append(moved(world)[[0, 1, 2, 3] if np.linalg.det(world) > 0 else [0, 3, 2, 1]])
        lists = {key: value.tolist() for key, value in node.items()}
        gltf.add("nodes", mesh=0, children=[depth + 1] * (depth < 3), **lists)
    assert_squares(gltf.save(tmp_path_factory.mktemp("a") / "a.glb"), *squares, tolerance=1e-3)


def test_a_scene_at_map_coordinates_keeps_its_detail(gltf, glb):
    far = np.array([400_000.123, 5_400_000.456, 120])
    gltf.node |= {"translation": far.tolist(), "children": [1]}
    gltf.add("nodes", mesh=0, translation=[0, 1.01, 0])
    gltf["scenes"][0]["nodes"] += [gltf.add("nodes", mesh=0, translation=(far - 0.07).tolist())]
    assert_squares(gltf.save(glb), SQUARE + far, SQUARE + far + [0, 1.01, 0], SQUARE + far - 0.07)


@pytest.mark.parametrize(
    ("choice", "shown"),
    [({"scene": 1}, [1]), ({"scene": 0}, [0]), ({}, [0]), ({"scenes": []}, [0, 1, 2])],
)
def test_only_the_default_scene_is_shown(gltf, glb, choice, shown):
    gltf.add("scenes", nodes=[gltf.add("nodes", mesh=0, translation=[1, 1, 1])])
    gltf.add("nodes", mesh=0, translation=[2, 2, 2])
    gltf.update(choice)
    assert_squares(gltf.save(glb), *(SQUARE + number for number in shown))


def test_a_hidden_node_hides_its_children(gltf, glb):
    hidden = {"KHR_node_visibility": {"visible": False}}
    gltf.node["children"] = [gltf.add("nodes", mesh=0, extensions=hidden, children=[2])]
    gltf.add("nodes", mesh=0, extensions={"KHR_node_visibility": {"visible": True}})
    gltf.require("KHR_node_visibility")
    assert_squares(gltf.save(glb), SQUARE)


def test_cameras_lights_and_animations_change_nothing(gltf, glb):
    gltf.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1})
    gltf.node |= {"camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}}
    gltf["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    keys = {"input": gltf.accessor(np.float32([[0], [1]])), "output": gltf.accessor(SQUARE[:2] + 5)}
    channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
    gltf.add("animations", samplers=[keys], channels=[channel])
    gltf.require("KHR_lights_punctual", "KHR_materials_diffuse_transmission", "KHR_xmp_json_ld")
    assert_squares(gltf.save(glb), SQUARE)


def test_instances_lie_within_their_node(gltf, glb):
    each = {
        "translation": np.float32([[0, 0, 0], [3, 1, 2]]),
        "rotation": np.float32([[0, 0, 0, 1], [0.5, 0.5, 0.5, 0.5]]),
        "scale": np.float32([[1, 1, 1], [2, 3, 1]]),
    }
    attributes = {name.upper(): gltf.accessor(values) for name, values in each.items()}
    gltf.node |= {
        "scale": [1, 2, 3],
        "translation": [0, 0, 1],
        "children": [gltf.add("nodes", mesh=0)],
    }
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    gltf.require("EXT_mesh_gpu_instancing")
    node = matrix_of(**gltf.node)
    copies = [moved(node @ matrix_of(*own)) for own in zip(*each.values(), strict=True)]
    assert_squares(gltf.save(glb), *copies, moved(node))


def test_morph_weights_of_the_mesh_and_of_a_node(gltf, glb):
    lift, stretch = np.float32([[0, 0, 1]] * 4), SQUARE * np.float32([1, 0, 0])
    gltf.part["targets"] = [{"POSITION": gltf.accessor(shift)} for shift in (lift, stretch)]
    gltf["meshes"][0]["weights"] = [0.5, 0]
    gltf["scenes"][0]["nodes"] += [gltf.add("nodes", mesh=0, weights=[-2, 1.5])]
    assert_squares(gltf.save(glb), SQUARE + lift / 2, SQUARE - 2 * lift + 1.5 * stretch)


@pytest.mark.parametrize("scales", [(1, 1, 1), (0.01, 1, 1), (2, 0.5, 1.5), (1, (1, 2, 0.5), 1)])
@pytest.mark.parametrize("bound_scale", [None, 3, (1, 0.4, 2)])
def test_a_skin_follows_its_joints_and_not_its_node(gltf, glb, scales, bound_scale):
    rng = np.random.default_rng(0)

    def placement(scale):
        turn = Rotation.from_rotvec(rng.normal(0, 0.4, 3)).as_quat().tolist()
        scale = np.broadcast_to(scale, 3).tolist()
        return {"translation": rng.normal(size=3).tolist(), "rotation": turn, "scale": scale}

    rig, hip, knee = map(placement, scales)
    gltf["nodes"] += [rig | {"children": [2]}, hip | {"children": [3]}, knee | {"mesh": 1}]
    gltf.add("meshes", primitives=[copy.deepcopy(gltf.part)])
    gltf["scenes"][0]["nodes"] += [1]
    skin, unbind = {"joints": [2, 3]}, np.array([np.eye(4)] * 2)
    if bound_scale:
        unbind = np.array([matrix_of(**placement(n * np.array(bound_scale))) for n in (1, 2)])
        skin["inverseBindMatrices"] = gltf.accessor(np.float32(unbind.mT).reshape(2, 16))
    gltf.node |= {"skin": gltf.add("skins", **skin), **placement(7)}
    weights = np.float32([[1, 0, 0, 0], [0.75, 0.25, 0, 0], [0.5, 0.5, 0, 0], [0, 1, 0, 0]])
    gltf.attribute(JOINTS_0=np.uint8([[0, 1, 0, 0]] * 4), WEIGHTS_0=weights)
    upper = matrix_of(**rig) @ matrix_of(**hip)
    joints = np.array([upper, upper @ matrix_of(**knee)]) @ unbind
    wanted = sum(weights[:, [n]] * moved(joint) for n, joint in enumerate(joints))
    assert_squares(gltf.save(glb), wanted, moved(upper @ matrix_of(**knee)), tolerance=1e-4)


def test_draco(gltf, glb):
    with_draco(gltf)
    gltf.paint(texture=gltf.texture())
    assert_squares(gltf.save(glb), SQUARE, tolerance=1e-4)
    model = load_model(glb)
    np.testing.assert_allclose(model.uv, model.mesh.triangles[..., :2] + 0.5, atol=1e-4)
    assert (model.colours == [1, 0, 0]).all()


@pytest.mark.parametrize("name", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
def test_meshopt(gltf, glb, name):
    with_meshopt(gltf, name)
    assert_squares(gltf.save(glb), SQUARE)
