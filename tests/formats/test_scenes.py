"""FBX, USD and .blend files, most of them written by Blender in make_scenes.py."""

import importlib.util
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from pipeline.errors import MeshError
from pipeline.formats.colours import DEFAULT_COLOUR, srgb
from pipeline.formats.companions import files_read
from pipeline.formats.mesh import load_mesh, load_model
from pipeline.formats.model import Material, plain_model
from pipeline.settings.stages import RgbSettings, SdfSettings, ViewSettings
from pipeline.worker import Worker

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("bpy"), reason="bpy is not installed")

EXPORTS = [f"scene.{s}" for s in ("blend", "glb", "gltf", "fbx", "usda", "usdc", "usdz")]
EXPORTS += ["packed.fbx", "y-up.usd"]
RED, BLUE = (0.8, 0.02, 0.02), (0.02, 0.02, 0.8)
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
FACES = np.array([[0, 1, 2], [0, 2, 3]])


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """They have been moved since they were written, as downloaded files have."""
    made = tmp_path_factory.mktemp("made")
    script = [sys.executable, Path(__file__).with_name("make_scenes.py")]
    done = subprocess.run(script, cwd=made, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert not list(made.glob("ran*"))
    folder = shutil.move(made, tmp_path_factory.mktemp("moved") / "it's {a} $café")
    made.mkdir()
    return folder, made


@pytest.fixture
def folder(files):
    return files[0]


def flat(material):
    square = plain_model(SQUARE - [0.5, 0.5, 0], FACES)
    return replace(square, materials=[material], uv=np.float32(SQUARE[FACES, :2]))


@pytest.mark.parametrize("name", EXPORTS)
def test_every_format_gives_the_same_area_bounds_and_picture(folder, picture, name):
    mesh = load_mesh(folder / name, normalise=False)
    assert mesh.area == pytest.approx(6 + 4.5 + 12 + 10 + 14, rel=1e-5)
    assert mesh.volume == pytest.approx(1 + 0.375 + 2 + 2 + 3, rel=1e-5)
    np.testing.assert_allclose(mesh.bounds, [[-2.25, -2.5, -1.5], [2.5, 3.5, 0.5]], atol=1e-5)

    model, pose = load_model(folder / name), Rotation.from_euler("yx", [0.5, 0.4]).as_matrix()
    np.testing.assert_array_equal(model.mesh.triangles, load_mesh(folder / name).triangles)
    ours, original = (picture(m, pose, 64) for m in (model, load_model(folder / "scene.blend")))
    assert model.missing == ()
    assert np.abs(ours - original)[original.any(axis=2)].mean() < 1


@pytest.mark.parametrize("name", ["scene.blend", "scene.fbx", "y-up.usd"])
def test_a_file_that_says_which_way_is_up_ignores_the_setting(folder, name):
    np.testing.assert_array_equal(*(load_mesh(folder / name, up=up).vertices for up in "yz"))


@pytest.mark.parametrize(
    "name", ["scene.blend", "scene.gltf", "scene.fbx", "scene.usda", "scene.usdc"]
)
def test_a_listed_texture_is_missed_and_then_found_nearby(folder, tmp_path, name):
    listed = files_read(folder / name)
    for file in listed.geometry:
        shutil.copy(file, tmp_path)
    assert load_model(tmp_path / name).missing == ("tiles.png",)
    (tmp_path / "elsewhere").mkdir()
    shutil.copy(listed.appearance[-1], tmp_path / "elsewhere/TILES.png")
    assert load_model(tmp_path / name).missing == ()


def test_a_usd_mesh_that_asks_for_subdivision_gets_it(folder):
    usd, blend = (load_mesh(folder / f"subdivided.{kind}") for kind in ("usdc", "blend"))
    assert len(usd.faces) == 12 * 16 + 12
    assert usd.area == pytest.approx(blend.area)


def test_a_blend_file_is_read_as_it_would_be_rendered(folder):
    mesh = load_mesh(folder / "rendered.blend", normalise=False)
    assert mesh.area == pytest.approx(6 + 12 + 1 + 24)
    assert mesh.bounds.max() == pytest.approx(3.5)


@pytest.mark.parametrize("name", ["scripted.blend", "linking.blend"])
def test_nothing_in_a_file_is_run(files, name):
    folder, where_scripts_write = files
    assert load_model(folder / name).mesh.extents == pytest.approx([1, 0.2, 0.2])
    assert not list(where_scripts_write.iterdir())


def test_a_linked_file_is_listed_and_needed(folder, tmp_path):
    assert files_read(folder / "linking.blend").geometry[1:] == [folder / "scripted.blend"]
    with pytest.raises(MeshError, match=r"links to scripted\.blend, which is missing"):
        load_mesh(shutil.copy(folder / "linking.blend", tmp_path))


@pytest.mark.parametrize(
    "name", ["metal", "glass", "coated", "glowing", "grouped", "computed", "procedural", "partly"]
)
def test_any_material_shows_its_base_colour(folder, picture, name):
    halves = np.uint8(255 * srgb([[(*RED, 1), (*BLUE, 1)]])).repeat(32, axis=1)
    tiles = np.asarray(Image.open(folder / "maps/tiles.png").convert("RGBA"))
    texture = {"grouped": tiles, "computed": tiles, "procedural": halves}.get(name)
    if name == "partly":
        texture = np.hstack([halves, halves[:, ::-1]])
    found, wanted = load_model(folder / f"{name}.blend"), flat(Material(RED, texture))
    assert np.abs(picture(found) - picture(wanted))[8:24, 8:24].mean() < 1


@pytest.mark.parametrize("name", ["grouped", "computed"])
def test_a_missing_picture_is_named_and_is_grey_not_pink(folder, picture, tmp_path, name):
    model = load_model(shutil.copy(folder / f"{name}.blend", tmp_path))
    assert model.missing == ("tiles.png",)
    assert np.abs(picture(model) - picture(flat(Material(DEFAULT_COLOUR))))[8:24, 8:24].mean() < 1


USD = """#usda 1.0
(defaultPrim = "root"\nupAxis = "Y"\nmetersPerUnit = 1)
def Xform "root" {
    def Mesh "square" {
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [0, 1, 2, 3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
        color3f[] primvars:displayColor = [(0.8, 0.02, 0.02)]
    }
    def Cube "hidden" { token visibility = "invisible" }
    def Cube "guide" { uniform token purpose = "guide" }
}
"""


def test_usd_references_instancers_and_display_colours(tmp_path):
    (part := tmp_path / "part.usda").write_text(USD.replace("{ ", "{\n").replace('" }', '"\n}'))
    (whole := tmp_path / "whole.usda").write_text(
        '#usda 1.0\n(upAxis = "Y"\nmetersPerUnit = 0.5)\ndef PointInstancer "many" {\n'
        "point3f[] positions = [(0, 0, 0), (0, 3, 0)]\nint[] protoIndices = [0, 0]\n"
        'rel prototypes = </many/one>\ndef "one" (references = @./part.usda@) {}\n}\n'
    )
    bounds = load_mesh(whole, normalise=False).bounds
    np.testing.assert_allclose(bounds, [[0, 0, 0], [0.5, 2, 0]], atol=1e-6)
    np.testing.assert_allclose(
        load_model(whole).colours, np.broadcast_to(RED, (4, 3, 3)), atol=1e-3
    )
    assert files_read(whole).geometry == [whole, part]
    part.unlink()
    with pytest.raises(MeshError, match="refers to is missing"):
        load_mesh(whole)


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("name", EXPORTS)
def test_a_truncated_file_is_refused(folder, tmp_path, name, kept):
    content = (folder / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    assert files_read(tmp_path / name).geometry == [tmp_path / name]
    with pytest.raises(MeshError, match="damaged or truncated"):
        load_mesh(tmp_path / name)


def test_all_stages_show_one_surface_in_one_child(folder):
    views = ViewSettings(count=2, size=48)
    with Worker(120, 99) as worker:

        def stage(function, name, *options):
            return worker.call(
                f"pipeline.stages:{function}", folder / name, ("a", "b"), "y", *options
            )

        def rgba(name):
            return stage("rgb_views", name, views, RgbSettings(denoise=False), "cpu", 1)["rgba"]

        first = rgba("scene.fbx")
        rgba("procedural.blend")
        np.testing.assert_array_equal(rgba("scene.fbx"), first)
        silhouette = stage("sketch_views", "scene.usdz", views)["silhouette"]
        assert ((first[..., 3] > 127) != silhouette).sum() < 0.1 * silhouette.sum()
        small = SdfSettings(samples=99, surface_points=999, resolution=64)
        points = stage("sdf_samples", "scene.glb", small)["surface_points"]
    bounds = load_mesh(folder / "scene.blend").bounds
    np.testing.assert_allclose([points.min(axis=0), points.max(axis=0)], bounds, atol=0.01)


def test_a_users_process_stays_free_of_blender(folder, monkeypatch):
    monkeypatch.chdir(folder)
    with ThreadPoolExecutor(2) as pool:
        areas = [mesh.area for mesh in pool.map(load_mesh, ["scene.glb", Path("scene.fbx")])]
    assert areas == pytest.approx([46.5 / 36] * 2)
    assert "bpy" not in sys.modules
