"""The base colours of a glTF file: factors, vertex colours and textures."""

import copy
import importlib.util
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from pipeline.formats.colours import DEFAULT_COLOUR, linear, srgb
from pipeline.formats.companions import files_read
from pipeline.formats.mesh import load_mesh, load_model
from pipeline.formats.model import Material, plain_model
from tests.formats.gltf.builder import (
    FACES,
    SQUARE,
    TEXELS,
    TEXTURE,
    UV,
    data_uri,
    encoded,
)

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("bpy"), reason="no bpy")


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
