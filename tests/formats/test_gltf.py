"""glTF 2.0 and its extensions, each on a small file whose right reading is worked out here."""

import base64
import copy
import ctypes
import importlib.util
import io
import json
import struct
from dataclasses import replace

import DracoPy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

from pipeline.errors import MeshError
from pipeline.formats.colours import DEFAULT_COLOUR, linear, srgb
from pipeline.formats.companions import files_read
from pipeline.formats.mesh import load_mesh, load_model
from pipeline.formats.model import Material, plain_model
from pipeline.formats.scenes.gltf_buffers import _meshoptimizer

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("bpy"), reason="no bpy")

SQUARE = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
FACES = np.uint16([[0, 1, 2], [0, 2, 3]])
UV = np.float32([[0, 1], [1, 1], [1, 0], [0, 0]])  # glTF's v runs downwards
TYPES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TEXELS = np.uint8([[[230, 30, 30], [30, 230, 30]], [[30, 30, 230], [230, 230, 30]]])
TEXTURE = TEXELS.repeat(32, 0).repeat(32, 1)


class Gltf(dict):
    """A file under construction. It starts as one node with a unit square that faces +z."""

    def __init__(self):
        self.binary = b""
        self.part = {"attributes": {}, "indices": self.accessor(FACES.reshape(-1, 1))}
        self.node = {"mesh": 0}
        self.attribute(POSITION=SQUARE, TEXCOORD_0=UV)
        self.update(asset={"version": "2.0"}, scenes=[{"nodes": [0]}], nodes=[self.node])
        self.update(meshes=[{"primitives": [self.part]}])

    def add(self, kind, **entry):
        self.setdefault(kind, []).append(entry)
        return len(self[kind]) - 1

    def view(self, data, **more):
        start, data = len(self.binary), bytes(data)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def accessor(self, array, **more):
        kind = {1: "SCALAR", 16: "MAT4"}.get(array.shape[1], f"VEC{array.shape[1]}")
        entry = {"componentType": TYPES[array.dtype.str[1:]], "type": kind, "count": len(array)}
        return self.add("accessors", **entry | {"bufferView": self.view(array.tobytes())} | more)

    def attribute(self, normalized=False, **arrays):
        for name, array in arrays.items():
            self.part["attributes"][name] = self.accessor(array, normalized=normalized)

    def require(self, *names):
        self["extensionsUsed"] = self["extensionsRequired"] = names

    def texture(self, pixels=TEXTURE, kind="PNG", **sampler):
        view = self.view(encoded(pixels, kind))
        source = self.add("images", bufferView=view, mimeType=f"image/{kind.lower()}")
        return {
            "index": self.add("textures", source=source, sampler=self.add("samplers", **sampler))
        }

    def paint(self, factor=(1, 1, 1, 1), texture=None, **more):
        colour = {"baseColorFactor": factor} | ({"baseColorTexture": texture} if texture else {})
        self.part["material"] = self.add("materials", pbrMetallicRoughness=colour, **more)

    def save(self, path, **buffer):
        header = self | {
            "buffers": [{"byteLength": len(self.binary), **buffer}, *self.get("buffers", ())]
        }
        content = json.dumps(header).encode()
        if path.suffix == ".glb":
            content += b" " * (-len(content) % 4)
            chunks = [(b"JSON", content), (b"BIN\0", self.binary)]
            body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
            content = struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
        path.write_bytes(content)
        return path


def encoded(pixels, kind="PNG"):
    Image.fromarray(pixels).save(content := io.BytesIO(), kind, lossless=True, quality=100)
    return content.getvalue()


def data_uri(content):
    return f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"


def matrix_of(translation=(0, 0, 0), rotation=(0, 0, 0, 1), scale=(1, 1, 1), **_):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(rotation).as_matrix() * scale, translation
    return matrix


def moved(matrix, points=SQUARE):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def assert_squares(path, *squares, tolerance=1e-5):
    """The file holds just the faces of these squares (4, 3), wound as they are."""
    found = load_mesh(path, normalise=False).triangles
    wanted = np.concatenate([np.asarray(square)[FACES] for square in squares])
    assert len(found) == len(wanted)
    turns = np.concatenate([np.roll(found, turn, axis=1) for turn in range(3)])
    assert np.abs(wanted[:, None] - turns).max(axis=(2, 3)).min(axis=1).max() < tolerance


@pytest.fixture
def gltf():
    return Gltf()


@pytest.fixture
def glb(tmp_path):
    (tmp_path / "it's {a} $café 100%25").mkdir()
    return tmp_path / "it's {a} $café 100%25/a.glb"


# Geometry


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


def with_draco(gltf):
    more = {7: UV, 8: np.uint8([[255, 0, 0, 255]] * 4)}
    packed = DracoPy.encode(SQUARE, FACES, quantization_bits=16, generic_attributes=more)
    position = DracoPy.decode(packed).get_attribute_by_type(0)["unique_id"]
    gltf.attribute(COLOR_0=more[8], normalized=True)
    for accessor in gltf["accessors"]:
        del accessor["bufferView"]
    numbers = {"POSITION": position, "TEXCOORD_0": 7, "COLOR_0": 8}
    draco = {"bufferView": gltf.view(packed), "attributes": numbers}
    gltf.part["extensions"] = {"KHR_draco_mesh_compression": draco}
    gltf.require("KHR_draco_mesh_compression")
    return gltf["bufferViews"][-1]


def test_draco(gltf, glb):
    with_draco(gltf)
    gltf.paint(texture=gltf.texture())
    assert_squares(gltf.save(glb), SQUARE, tolerance=1e-4)
    model = load_model(glb)
    np.testing.assert_allclose(model.uv, model.mesh.triangles[..., :2] + 0.5, atol=1e-4)
    assert (model.colours == [1, 0, 0]).all()


def with_meshopt(gltf, name="EXT_meshopt_compression"):
    library, size = _meshoptimizer(), ctypes.c_size_t
    packed = ctypes.create_string_buffer(999)
    # The exponential filter stores a number as a byte of exponent over 24 bits of mantissa.
    filtered = (np.int32(SQUARE * 4) | np.int32(-2 << 24)).tobytes()
    length = library.meshopt_encodeVertexBuffer(packed, size(999), filtered, size(4), size(12))
    points = {"mode": "ATTRIBUTES", "filter": "EXPONENTIAL", "count": 4, "byteStride": 12}
    points |= gltf["bufferViews"][gltf.view(packed.raw[:length])]
    length = library.meshopt_encodeIndexBuffer(
        packed, size(999), np.uint32(FACES).tobytes(), size(6)
    )
    faces = {"mode": "TRIANGLES", "count": 6, "byteStride": 2}
    faces |= gltf["bufferViews"][gltf.view(packed.raw[:length])]
    gltf["buffers"] = [{"byteLength": 999, "extensions": {name: {"fallback": True}}}]
    for view, how in zip(gltf["bufferViews"], (faces, points), strict=False):
        view |= {"buffer": 1, "extensions": {name: how}}
    gltf.require(name)
    return points


@pytest.mark.parametrize("name", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
def test_meshopt(gltf, glb, name):
    with_meshopt(gltf, name)
    assert_squares(gltf.save(glb), SQUARE)


# Files


@pytest.mark.parametrize("uri", ["my%20data/%C3%A9.bin", "my data/é.bin", r"MY DATA\é.BIN", None])
def test_buffers_beside_the_file_or_in_it(gltf, glb, uri):
    (buffer := glb.parent / "my data/é.bin").parent.mkdir()
    buffer.write_bytes(gltf.binary)
    path = gltf.save(glb.with_suffix(".gltf"), uri=uri or data_uri(gltf.binary))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    assert_squares(path, SQUARE)
    assert files_read(path).geometry == [path, buffer][: 2 if uri else 1]


def test_bytes_after_a_glb_do_no_harm(gltf, glb):
    glb.write_bytes(gltf.save(glb).read_bytes() + b"\r\n")
    assert_squares(glb, SQUARE)


def instanced(gltf, count):
    many = gltf.add("accessors", count=count, type="VEC3", componentType=TYPES["f4"])
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": many}}}


FAULTS = {
    "needs the glTF extension ACME_voxels": lambda gltf: gltf.require("ACME_voxels"),
    "glTF 1.0 is not read": lambda gltf: gltf["asset"].update(version="1.0"),
    "no faces": lambda gltf: gltf.part.update(mode=0),
    "NaN": lambda gltf: gltf.attribute(POSITION=np.where(SQUARE, SQUARE, np.nan)),
    "only zero-area faces": lambda gltf: gltf.node.update(scale=[0, 0, 0]),
    "the limit is 10,000,000": lambda gltf: instanced(gltf, 10**9),
    "damaged|high index": lambda gltf: gltf.attribute(POSITION=SQUARE[:3]),
    "damaged|long view": lambda gltf: gltf["bufferViews"][0].update(byteLength=9999),
    "damaged|cycle": lambda gltf: gltf.node.update(children=[0]),
    "damaged|no such mesh": lambda gltf: gltf.node.update(mesh=5),
    "damaged|cut Draco": lambda gltf: with_draco(gltf).update(byteLength=20),
    "damaged|cut meshopt": lambda gltf: with_meshopt(gltf).update(byteLength=20),
    "damaged|odd stride": lambda gltf: with_meshopt(gltf).update(byteStride=999),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_what_cannot_be_read_is_refused_with_a_reason(gltf, glb, reason):
    FAULTS[reason](gltf)
    with pytest.raises(MeshError, match=reason) as refusal:
        load_mesh(gltf.save(glb))
    assert type(refusal.value) is MeshError


def test_a_missing_buffer_is_named(gltf, glb):
    with pytest.raises(MeshError, match=r"its buffer scene\.bin is missing"):
        load_mesh(gltf.save(glb.with_suffix(".gltf"), uri="data/scene.bin"))


# Base colours


@pytest.fixture
def looks_like(picture, glb):
    """Asserts that a file renders like the square in one colour, or under a picture's pixels."""

    def check(gltf, wanted, tolerance=1):
        material = Material(wanted)
        if isinstance(wanted, np.ndarray):
            material = Material(texture=np.asarray(Image.fromarray(wanted).convert("RGBA")))
        square = plain_model(SQUARE - [0.5, 0.5, 0], FACES)
        control = replace(square, materials=[material], uv=SQUARE[FACES, :2])
        model = load_model(gltf.save(glb))
        assert np.abs(picture(model) - picture(control))[8:24, 8:24].mean() < tolerance
        return model

    return check


def test_without_a_material_a_mesh_is_as_grey_as_in_any_format(gltf, looks_like):
    looks_like(gltf, DEFAULT_COLOUR)


@pytest.mark.parametrize("mode", ["OPAQUE", "MASK", "BLEND"])
def test_the_factor_is_linear_and_no_alpha_hides_it(gltf, looks_like, mode):
    gltf.paint((0.5, 0.1, 0.02, 0), alphaMode=mode, emissiveFactor=[0, 1, 0])
    looks_like(gltf, (0.5, 0.1, 0.02))


@pytest.mark.parametrize(
    ("kind", "full", "width"), [("f4", 1, 3), ("u1", 255, 4), ("u2", 65535, 4)]
)
def test_vertex_colours_are_linear(gltf, looks_like, kind, full, width):
    colours = np.array([[0.6, 0.2, 0, 0]] * 4)[:, :width] * full
    gltf.attribute(COLOR_0=colours.astype(kind), normalized=kind != "f4")
    gltf.attribute(COLOR_1=np.zeros((4, 3), "f4"))
    looks_like(gltf, (0.6, 0.2, 0))


def test_factor_texture_and_vertex_colours_multiply(gltf, looks_like):
    gltf.attribute(COLOR_0=np.float32([[1, 0.25, 0.5]] * 4))
    gltf.paint((0.5, 1, 0.5, 1), gltf.texture())
    product = srgb(linear(TEXTURE / 255) * [0.5, 0.25, 0.25])
    looks_like(gltf, np.uint8(np.round(255 * product)))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "AVIF"])
def test_a_texture_is_upright_in_any_encoding(gltf, looks_like, kind):
    gltf.paint(texture=gltf.texture(kind=kind))
    if kind in ("WEBP", "AVIF"):
        gltf.require(name := f"EXT_texture_{kind.lower()}")
        gltf["textures"] = [{"extensions": {name: {"source": 0}}}]
    looks_like(gltf, TEXTURE, tolerance=2)


def test_an_opaque_material_shows_the_colours_under_a_textures_alpha(gltf, looks_like):
    gltf.paint(texture=gltf.texture(np.dstack([TEXTURE, 0 * TEXTURE[..., 0]])))
    looks_like(gltf, TEXTURE)


def test_the_holes_of_a_masked_texture_are_filled(gltf, looks_like):
    leaf = np.uint8([[[0, 0, 0, 0], [30, 230, 30, 255]]])
    gltf.paint(texture=gltf.texture(leaf), alphaMode="MASK")
    looks_like(gltf, leaf[:, 1:])


def test_a_picture_that_is_also_another_map_stays_srgb(gltf, looks_like):
    texture = gltf.texture()
    gltf.paint(texture=texture, normalTexture=texture, occlusionTexture=texture)
    looks_like(gltf, TEXTURE)


@pytest.mark.parametrize("by_transform", [False, True])
def test_a_second_set_of_normalised_coordinates(gltf, looks_like, by_transform):
    gltf.attribute(TEXCOORD_1=np.uint16(65535 * (1 - UV)), normalized=True)
    choice = {"texCoord": 1}
    gltf.paint(
        texture=gltf.texture()
        | ({"extensions": {"KHR_texture_transform": choice}} if by_transform else choice)
    )
    looks_like(gltf, TEXTURE[::-1, ::-1])


def test_a_texture_transform_scales_then_turns_then_moves(gltf, glb):
    transform = {"offset": [0.1, 0.2], "rotation": 0.3, "scale": [2, 3]}
    gltf.paint(texture=gltf.texture() | {"extensions": {"KHR_texture_transform": transform}})
    u, v = (UV * [2, 3]).T
    u, v = np.cos(0.3) * u + np.sin(0.3) * v + 0.1, np.cos(0.3) * v - np.sin(0.3) * u + 0.2
    wanted = np.stack([u, 1 - v], axis=1)[FACES]
    np.testing.assert_allclose(load_model(gltf.save(glb)).uv, wanted, atol=1e-5)


WRAPS = {10497: "wrap", 33071: "edge", 33648: "symmetric"}


@pytest.mark.parametrize("across", WRAPS)
@pytest.mark.parametrize("down", WRAPS)
def test_wrap_modes(gltf, looks_like, across, down):
    gltf.attribute(TEXCOORD_0=2 * UV)
    gltf.paint(texture=gltf.texture(wrapS=across, wrapT=down))
    wide = np.pad(TEXTURE, [(0, 0), (0, 64), (0, 0)], WRAPS[across])
    looks_like(gltf, np.pad(wide, [(0, 64), (0, 0), (0, 0)], WRAPS[down]), tolerance=2)


def test_nearest_filtering_keeps_texels_sharp(gltf, looks_like):
    gltf.paint(texture=gltf.texture(TEXELS, magFilter=9728, minFilter=9987))
    looks_like(gltf, TEXTURE, tolerance=2)


def test_unlit_and_metal_show_their_base_colour(gltf, looks_like):
    gltf.paint(texture=gltf.texture(), extensions={"KHR_materials_unlit": {}})
    gltf.require("KHR_materials_unlit")
    looks_like(gltf, TEXTURE)


def test_specular_glossiness_shows_its_diffuse_colour(gltf, looks_like):
    older = {
        "diffuseTexture": gltf.texture(),
        "diffuseFactor": [1, 0, 1, 1],
        "specularFactor": [1, 1, 1],
    }
    gltf.paint((0, 1, 0, 1), extensions={"KHR_materials_pbrSpecularGlossiness": older})
    looks_like(gltf, TEXTURE * np.uint8([1, 0, 1]))


def test_of_variants_the_default_is_shown(gltf, looks_like):
    gltf.paint((0, 0, 1, 1))
    gltf.paint((1, 0, 0, 1))
    gltf["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "blue"}]}}
    gltf.part["extensions"] = {
        "KHR_materials_variants": {"mappings": [{"material": 0, "variants": [0]}]}
    }
    looks_like(gltf, (1, 0, 0))


@pytest.mark.parametrize("uri", ["maps/old%20oak.png", r"C:\me\Maps\Old Oak.png", None])
def test_a_picture_beside_the_file_or_in_a_uri(gltf, glb, looks_like, uri):
    (file := glb.parent / "maps/old oak.png").parent.mkdir()
    file.write_bytes(encoded(TEXTURE))
    gltf.paint(texture=gltf.texture())
    gltf["images"] = [{"uri": uri or data_uri(encoded(TEXTURE))}]
    assert looks_like(gltf, TEXTURE).missing == ()
    assert files_read(glb).appearance == [file] * bool(uri)


@pytest.mark.parametrize("name", ["absent oak.png", "oak.ktx2"])
def test_a_picture_that_cannot_be_read_is_named_and_leaves_the_factor(gltf, glb, looks_like, name):
    (glb.parent / "oak.ktx2").write_bytes(b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(99))
    gltf["images"], gltf["textures"] = (
        [{"uri": name}],
        [{"extensions": {"KHR_texture_basisu": {"source": 0}}}],
    )
    gltf.paint((1, 0, 0, 1), {"index": 0})
    assert looks_like(gltf, (1, 0, 0)).missing == (name,)


def test_each_part_keeps_its_own_colours_and_the_geometry_is_the_same(gltf, glb):
    gltf["meshes"][0]["primitives"].append(copy.deepcopy(gltf.part))
    gltf.attribute(POSITION=SQUARE + 1, COLOR_0=np.float32(np.eye(4, 3)))
    gltf["scenes"][0]["nodes"] += [gltf.add("nodes", mesh=0, scale=[-1, 1, 1])]
    model = load_model(gltf.save(glb))
    corners = load_mesh(glb, normalise=False).triangles
    np.testing.assert_array_equal(load_mesh(glb).triangles, model.mesh.triangles)
    for place, colour in zip(SQUARE + 1, np.eye(4, 3), strict=True):
        found = model.colours[np.isclose(abs(corners), place).all(axis=2)]
        assert len(found) >= 2 and (found == colour).all()
    np.testing.assert_allclose(model.colours[corners[..., 2] == 0], [DEFAULT_COLOUR] * 12)
