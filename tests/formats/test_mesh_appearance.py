"""Materials, textures and colours from mesh files."""

import numpy as np
import pytest
import trimesh
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from pipeline.errors import MeshError
from pipeline.formats import limits
from pipeline.formats.colours import DEFAULT_COLOUR
from pipeline.formats.mesh import load_mesh, load_model
from pipeline.settings.stages import RgbSettings, ViewSettings
from pipeline.stages import sketch_views
from pipeline.worker import Worker

VERTICES = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
PIXELS = np.array([[[255, 0, 0, 255]], [[0, 0, 255, 128]]], dtype=np.uint8)
UV = [[0, 0], [1, 0], [0.25, 0.75]]


@pytest.fixture
def write(tmp_path):
    """Writes a one-material triangle in ShapeNet's layout, beside a PNG that is named `.jpg`."""
    for folder in ("models", "images"):
        (tmp_path / folder).mkdir()
    Image.fromarray(PIXELS).save(tmp_path / "images/Old Oak.jpg", format="PNG")

    def write(mtl, obj="usemtl a\nf 1 2 3\n", library="my model.mtl", encoding="utf-8"):
        (tmp_path / "models/my model.mtl").write_bytes(mtl.encode(encoding))
        path = tmp_path / "models/mesh.obj"
        path.write_bytes(f"mtllib {library}\n{VERTICES}{obj}".encode(encoding))
        return path

    return write


def material(path):
    model = load_model(path)
    (only,) = set(model.face_materials)
    return model.materials[only]


def triangle(**options):
    return trimesh.Trimesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]], process=False, **options)


@pytest.mark.parametrize(
    "name",
    [
        "../images/Old Oak.jpg",
        r"..\images\Old Oak.jpg",
        "../IMAGES/old oak.JPG",
        '"../images/Old Oak.jpg"',
        "../images/Old Oak.jpg # wood",
        r"C:\Users\me\Old Oak.jpg",
        "-s 1 1 1 -o 0.5 -0.5 -clamp on -bm 1e-1 -mm 0 1 ../images/Old Oak.jpg",
    ],
)
def test_a_texture_is_found_and_decoded_by_content(write, name):
    np.testing.assert_array_equal(material(write(f"newmtl a\nmap_Kd {name}\n")).texture, PIXELS)


@pytest.mark.parametrize("name", ["../", "..\\", "absent.png", "mesh.obj", "x" * 300, "a\0b", ""])
def test_an_unusable_texture_leaves_the_diffuse_colour(write, name):
    found = material(write(f"newmtl a\nmap_Kd {name}\nKd 0.1 0.2 0.3\n"))
    assert (found.colour, found.texture) == ((0.1, 0.2, 0.3), None)


def test_a_truncated_texture_leaves_a_colour_that_is_not_black(write, tmp_path):
    (tmp_path / "models/cut.png").write_bytes((tmp_path / "images/Old Oak.jpg").read_bytes()[:45])
    found = material(write("newmtl a\nKd 0 0 0\nmap_Kd cut.png\n"))
    assert (found.colour, found.texture) == (DEFAULT_COLOUR, None)


def test_a_16_bit_texture_keeps_its_grey(write, tmp_path):
    Image.fromarray(np.full((1, 1), 0x4000, dtype=np.uint16)).save(tmp_path / "models/deep.png")
    assert material(write("newmtl a\nmap_Kd deep.png")).texture.tolist() == [[[64, 64, 64, 255]]]


def test_an_oversized_texture_is_refused_only_where_it_is_read(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXTURE_PIXELS", 1)
    path = write("newmtl a\nmap_Kd ../images/Old Oak.jpg\n")
    assert len(load_mesh(path).faces) == 1
    with pytest.raises(MeshError, match="texture is over the limit"):
        load_model(path)


def test_textures_that_are_each_small_enough_are_limited_together(tmp_path, monkeypatch):
    name = "mesh.obj"
    pictures = [Image.new("RGB", (2, 2), colour) for colour in ("red", "blue")]
    looks = [TextureVisuals(UV, PBRMaterial(baseColorTexture=picture)) for picture in pictures]
    trimesh.Scene([triangle(visual=look) for look in looks]).export(tmp_path / name)
    monkeypatch.setattr(limits, "MAX_MODEL_PIXELS", 8)
    assert len(load_model(tmp_path / name).materials) == 2
    monkeypatch.setattr(limits, "MAX_MODEL_PIXELS", 7)
    with pytest.raises(MeshError, match="textures are over the limit of 7 pixels"):
        load_model(tmp_path / name)


@pytest.mark.parametrize(
    ("statements", "colour"),
    [
        ("Kd 0 0 0", (0, 0, 0)),
        ("\tKd\t1 0.5 0 # orange\r\n\td 0.498\r", (1, 0.5, 0)),
        ("Kd 0.5\nd 0", (0.5, 0.5, 0.5)),
        ("Kd 2 -1 0\nTr 1", (1, 0, 0)),
        ("Kd nan 0 0", DEFAULT_COLOUR),
        ("Kd spectral a.rfl", DEFAULT_COLOUR),
    ],
)
def test_the_diffuse_colour_is_linear_as_written(write, statements, colour):
    assert material(write(f"newmtl a\n{statements}\n")).colour == colour


@pytest.mark.parametrize(
    ("options", "scale", "offset"),
    [
        ("-s 2 3 1", (2, 3), 0),
        ("-o 0.5", 1, (0.5, 0)),
        ("-bm 2 -O -1 .5 -s 2 -t 9 9", (2, 1), (-1, 0.5)),
    ],
)
def test_texture_options_move_the_mapping(write, options, scale, offset):
    obj = "vt 0 0\nvt 1 0\nvt 0.25 0.75\nusemtl a\nf 1/1 2/2 3/3\nusemtl b\nf 1/1 2/2 3/3\n"
    model = load_model(write(f"newmtl a\nmap_Kd {options} Old Oak.jpg\nnewmtl b\n", obj))
    np.testing.assert_allclose(model.uv, [np.multiply(UV, scale) + offset, UV])
    assert model.materials[model.face_materials[0]].texture is not None


@pytest.mark.parametrize(("option", "extension"), [("on", "EXTEND"), ("off", "REPEAT")])
def test_a_texture_may_be_clamped(write, option, extension):
    assert material(write(f"newmtl a\nmap_Kd -clamp {option} Old Oak.jpg")).extension == extension


def test_what_is_missing_is_named(write):
    mtl = "newmtl a\nmap_Kd -s 2 C:\\gone.png\nnewmtl b\nmap_Kd ../\nnewmtl unused\nmap_Kd no.png"
    assert load_model(write(mtl, "usemtl a\nf 1 2 3\nusemtl b\nf 1 2 3\n")).missing == ("gone.png",)
    assert load_model(write("newmtl a\nmap_Kd mesh.obj")).missing == ("mesh.obj",)
    assert load_model(write("", library="absent.mtl")).missing == ("absent.mtl",)


def test_a_sole_material_needs_no_choosing(write):
    assert material(write("newmtl a\nKd 1 0 0", "f 1 2 3\n")).colour == (1, 0, 0)
    assert material(write("newmtl a\nKd 1 0 0\nnewmtl b", "f 1 2 3\n")).colour == DEFAULT_COLOUR


@pytest.mark.parametrize("libraries", ["first.mtl second.mtl", "first.mtl\nmtllib second.mtl"])
def test_the_first_library_wins(write, tmp_path, libraries):
    (tmp_path / "models/first.mtl").write_text("newmtl a\nKd 1 0 0")
    (tmp_path / "models/second.mtl").write_text("newmtl a\nKd 0 1 0")
    assert material(write("", library=libraries)).colour == (1, 0, 0)


@pytest.mark.parametrize("statement", ["d 0.498", "d 0", "Tr 1"])
def test_a_clear_face_is_still_in_the_sketches(write, statement):
    def sketches(mtl):
        return sketch_views(write(mtl), ("", ""), "y", ViewSettings(count=2, size=32))

    clear = sketches(f"newmtl a\n{statement}\n")
    assert clear["silhouette"].any()
    np.testing.assert_equal(clear, sketches("newmtl a\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_faces_keep_their_materials(write, encoding):
    mtl = "newmtl Été #1\nKd 1 0 0\nnewmtl Été #2\nKd 0 1 0\nnewmtl b # blue\nKd 0 0 1\n"
    names = ["Été #2", "Été #1", "unknown", "b", "Été #2"]
    obj = "f 1 2 3\n" + "".join(f"usemtl {name}\nf 1 1 1\nf 1 2 3\n" for name in names)
    model = load_model(write(mtl, obj, encoding=encoding))
    colours = [model.materials[index].colour for index in model.face_materials]
    assert colours == [DEFAULT_COLOUR, (0, 1, 0), (1, 0, 0), DEFAULT_COLOUR, (0, 0, 1), (0, 1, 0)]


def test_the_material_library_may_be_misnamed_or_missing(write, tmp_path):
    mtl = "\ufeffnewmtl a\nKd 1 0 0\n"
    assert material(write(mtl, library=r".\MY MODEL.MTL")).colour == (1, 0, 0)
    assert material(write(mtl, library="absent.mtl")).colour == DEFAULT_COLOUR
    (tmp_path / "models/mesh.mtl").write_text("newmtl a\nKd 0 1 0\n")
    assert material(write(mtl, library="absent.mtl")).colour == (0, 1, 0)
    assert material(write(mtl, library="absent.mtl mesh.mtl")).colour == (0, 1, 0)


def test_uv_is_per_corner_and_nan_where_a_face_has_none(write):
    faces = ["1/1 2/2 3/3", "1/-3/1 2/-2/1 3/-1/1", "1//1 2//1 3//1", "1/1 2 3/3", "1/1 2/2 3/4"]
    obj = "vt 0 0 0\nvt 1\nvt 0.25 0.75\n" + "".join(f"f {face}\n" for face in faces)
    model = load_model(write("", obj))
    assert model.uv.dtype == np.float32
    assert model.uv[:2].tolist() == [UV, UV]
    assert np.isnan(model.uv[2:]).all()
    assert model.colours is None


@pytest.mark.parametrize("full", [1, 255])
def test_obj_vertex_colours(write, full):
    obj = f"v 0 0 1 {full} 0 0\nv 0 1 1 0 {full} 0\nusemtl a\nf 4 5 1\n"
    assert load_model(write("newmtl a\nKd 0 0 1", obj)).colours.tolist() == [np.eye(3).tolist()]


def test_vertex_colours_are_srgb(tmp_path):
    triangle(vertex_colors=188 * np.eye(3, dtype=np.uint8)).export(tmp_path / "mesh.ply")
    np.testing.assert_allclose(
        load_model(tmp_path / "mesh.ply").colours, [np.eye(3) / 2], atol=3e-3
    )


def test_ply_face_colours(tmp_path):
    triangle(face_colors=[[255, 0, 255]]).export(tmp_path / "mesh.ply")
    assert load_model(tmp_path / "mesh.ply").colours.tolist() == [[[1, 0, 1]] * 3]


def test_ply_texture(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "oak.png")
    ply = triangle(visual=TextureVisuals(uv=UV)).export(file_type="ply")
    path = tmp_path / "mesh.ply"
    path.write_bytes(ply.replace(b"element", b"comment TextureFile oak.png\nelement", 1))
    np.testing.assert_array_equal(material(path).texture, PIXELS)
    assert load_model(path).uv.tolist() == [UV]


def test_a_missing_texture_is_noted_beside_the_views(write):
    path, options = (
        write("newmtl a\nmap_Kd gone.png"),
        (ViewSettings(count=1, size=16), RgbSettings(denoise=False), "cpu", 1),
    )
    with Worker(120, 9) as worker:
        assert (
            worker.call("pipeline.stages:rgb_views", path, ("", ""), "y", *options)["note"]
            == "missing or unreadable: gone.png"
        )
        assert "note" not in worker.call(
            "pipeline.stages:rgb_views", write("newmtl a"), ("", ""), "y", *options
        )
