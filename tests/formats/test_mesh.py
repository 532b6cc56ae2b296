"""Geometry from mesh files, and the reasons for refusing one."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from pipeline.errors import MeshError, UserError
from pipeline.formats import limits
from pipeline.formats.mesh import load_mesh, load_model
from pipeline.formats.polygons import triangulate

VERTICES = "v 0 0 0\nv 4 0 0\nv 4 2 0\nv 0 2 0\nv 0 0 1\n"
FACES = "f 1 2 3\nf 1 3 4\nf 1 5 2\n"
CLEAN = VERTICES + FACES
POINTS = np.array([[0, 0, 0], [4, 0, 0], [4, 2, 0], [0, 2, 0], [0, 0, 1]])
TRIANGLES = POINTS[np.array([[0, 1, 2], [0, 2, 3], [0, 4, 1]])]
NORMALISED = (TRIANGLES - [2, 1, 0.5]) / 4
OFF = "OFF\n5 3 0\n0 0 0\n4 0 0\n4 2 0\n0 2 0\n0 0 1\n3 0 1 2\n3 0 2 3\n3 0 4 1\n"


def exported(kind, **options):
    mesh = trimesh.Trimesh(TRIANGLES.reshape(-1, 3), np.arange(9).reshape(3, 3), process=False)
    content = mesh.export(file_type=kind, **options)
    return content.encode() if isinstance(content, str) else content


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meshes") / "it's {a} $café"
    folder.mkdir()

    def write(content, name="mesh.obj"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write


SAME_MESH = {
    "clean.obj": CLEAN,
    "UPPER.OBJ": CLEAN,
    "mixed-forms.obj": VERTICES + "vt 0 0\nvn 0 0 1\nf 1//1 2//1 3//1\nf 1/1/1 3/1 4\nf 1/ 5// 2\n",
    "quad.obj": VERTICES + "f 1 2 3 4\nf 1 5 2\n",
    "negative.obj": "v 0 0 0\nv 4 0 0\nv 4 2 0\nf -3 -2 -1\nv 0 2 0\nf 1 -2 -1\nv 0 0 1\nf -5 -1 2",
    "crlf.obj": CLEAN.replace("\n", "\r\n"),
    "cr.obj": CLEAN.replace("\n", "\r"),
    "bom.obj": CLEAN.encode("utf-8-sig"),
    "latin-1.obj": f"# Größe\no chaise\xa0é\x85\nusemtl é\n{CLEAN}".encode("latin-1"),
    "tabs.obj": CLEAN.replace(" ", "\t"),
    "spaces.obj": "  " + CLEAN.replace(" ", "   ").replace("\n", " \n\n  "),
    "comments.obj": "# v 9 9 9\n" + CLEAN.replace("\n", " # f 1 2 3\n"),
    "continued.obj": VERTICES + "f 1 2 \\\n  3 4\nf 1 5 2\n",
    "far-lines.obj": CLEAN + "v 90 90 90\nv nan 0 0\nl 1 6\np 6\nf 1 6\n",
    "far-zero-area.obj": CLEAN + "v 10.1 20.2 30.3\nv 30.3 60.6 90.9\nf 1 6 7\nf 6 6 2\n",
    "objects.obj": VERTICES + "o a\nusemtl b\nf 1 2 3\ng c\ns 1\nusemtl a\nf 1 3 4\nf 1 5 2\n",
    "millimetres.obj": "".join(f"v {x:e} {y} {z}\n" for x, y, z in POINTS * 1e3 + 7e4) + FACES,
    "tiny.obj": "".join(f"v {x} {y} {z}\n" for x, y, z in POINTS * 1e-9) + FACES,
    "weights.obj": VERTICES.replace("\n", " 1.0\n") + FACES,
    "bad-uv.obj": VERTICES + "vt x y\nf 1/1 2/1 3/9\nf 1 3 4\nf 1 5 2\n",
    "clean.off": OFF,
    "modelnet.off": OFF.replace("OFF\n", "OFF"),
    "comments.off": OFF.replace("\n", " # Größe\r\n").encode("latin-1"),
    "bom.off": OFF.encode("utf-8-sig"),
    "binary.ply": exported("ply"),
    "ascii.ply": exported("ply", encoding="ascii"),
    "binary.stl": exported("stl"),
    "ascii.stl": exported("stl_ascii"),
    "latin-1.stl": exported("stl_ascii").replace(b"solid", b"solid Gr\xf6\xdfe", 1),
    "clean.glb": exported("glb"),
    "padded.stl": exported("stl") + bytes(278),
    "solid.stl": b"solid" + exported("stl")[5:] + b"\x1a",
    "two-solids.stl": exported("stl_ascii").replace(b"endfacet", b"endfacet\nendsolid\nsolid b", 1),
    "padded.ply": exported("ply") + bytes(7),
    "no-keyword.off": OFF.removeprefix("OFF\n"),
    "last-slash.obj": VERTICES + "vt 0 0\nf 1/1/ 2/1/ 3/1/\nf 1/1/ 3/1/ 4/1/\nf 1// 5// 2//",
}


@pytest.mark.parametrize("name", SAME_MESH)
def test_every_spelling_gives_the_same_mesh(write, name):
    path = write(SAME_MESH[name], name)
    for mesh in (load_mesh(str(path)), load_model(path).mesh):
        np.testing.assert_allclose(mesh.triangles, NORMALISED, atol=1e-12)
        assert mesh.referenced_vertices.all()


UNUSABLE = {
    "empty.obj": ("", "no faces"),
    "points.obj": (VERTICES + "l 1 2\n", "no faces"),
    "edges.obj": (VERTICES + "f 1 2\nf \n", "no faces"),
    "flat.obj": (VERTICES + "v 8 0 0\nf 1 2 6\nf 1 1 1\n", "only zero-area faces"),
    "nan.obj": (CLEAN.replace("4 2 0", "4 nan 0"), "NaN"),
    "inf.obj": (CLEAN.replace("4 2 0", "4 1e999 0"), "infinite"),
    "short-vertex.obj": (CLEAN.replace("4 2 0", "4 2"), "missing"),
    "word.obj": (CLEAN.replace("4 2 0", "4,0 two 0"), "not a number"),
    "word-face.obj": (CLEAN + "f 1 2 x\n", "not a number"),
    "nul.obj": (CLEAN + "\0" * 9, "NUL"),
    "high.obj": (CLEAN + "f 1 2 6\n", "out of range"),
    "low.obj": (CLEAN + "f 1 2 -6\n", "out of range"),
    "zero.obj": (CLEAN + "f 0 1 2\n", "out of range"),
    "no-vertices.obj": (FACES, "out of range"),
    "cut-face.obj": (CLEAN[:-3], "truncated"),
    "cut-corner.obj": (CLEAN + "f 1/1 2/1 3/", "truncated"),
    "cut-vertex.obj": (CLEAN + "v 1 2", "truncated"),
    "cut-line.off": (OFF[:-8], "truncated"),
    "cut-face.off": (OFF[:-3], "truncated"),
    "nan.off": (OFF.replace("4 2 0", "4 nan 0"), "NaN"),
    "high.off": (OFF.replace("0 4 1", "0 4 5"), "out of range"),
    "nul.off": (OFF[:-4] + "\0" * 9, "damaged"),
    "cut.ply": (exported("ply")[:-5], "truncated"),
    "cut-ascii.ply": (exported("ply", encoding="ascii").rstrip()[:-8], "truncated"),
    "high.ply": (exported("ply", encoding="ascii").replace(b"6 7 8", b"6 7 9"), "out of range"),
    "cut.stl": (exported("stl")[:-20], "truncated"),
    "cut-ascii.stl": (exported("stl_ascii")[:-60], "truncated"),
    "cut.glb": (exported("glb")[:-20], "truncated"),
    "undercounted.stl": (exported("stl")[:80] + b"\2" + exported("stl")[81:], "damaged"),
    "empty.stl": (bytes(84), "no faces"),
    "mesh.3ds": (CLEAN, "unknown suffix"),
}


@pytest.mark.parametrize("load", [load_mesh, load_model])
@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_file_is_refused_with_a_reason(write, name, load):
    content, reason = UNUSABLE[name]
    with pytest.raises(MeshError, match=reason) as refusal:
        load(write(content, name))
    assert "/" not in str(refusal.value)
    assert name not in str(refusal.value)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(MeshError, match="no such file"):
        load_mesh(tmp_path / "absent.obj")
    with pytest.raises(MeshError, match="not a regular file"):
        load_mesh(tmp_path)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_FACES"])
@pytest.mark.parametrize("name", ["quad.obj", "binary.ply"])
def test_limits_are_named(write, monkeypatch, limit, name):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(MeshError, match="the limit is 2"):
        load_mesh(write(SAME_MESH[name], name))


def test_the_files_own_frame_can_be_kept(write):
    np.testing.assert_array_equal(load_mesh(write(CLEAN), normalise=False).triangles, TRIANGLES)


def test_z_up_is_turned_and_not_mirrored(write):
    cone = write(trimesh.creation.cone(radius=1, height=4).export(file_type="off"), "cone.off")
    mesh = load_mesh(cone, up="z")
    np.testing.assert_allclose(mesh.vertices[mesh.vertices[:, 1] > 0], [[0, 0.5, 0]], atol=1e-9)
    assert mesh.volume > 0
    np.testing.assert_array_equal(load_model(cone, up="z").mesh.vertices, mesh.vertices)
    with pytest.raises(UserError, match="'y' or 'z'"):
        load_mesh(cone, up="x")


def test_doubled_faces_stay(write):
    mesh = load_mesh(write(VERTICES + "f 1 2 3\nf 3 2 1\nf 1 2 3\n"))
    np.testing.assert_allclose(mesh.face_normals[:, 2], [1, -1, 1])


@pytest.mark.parametrize("start", range(6))
def test_a_concave_face_keeps_its_area(write, start):
    outline = np.roll([(0, 0), (3, 0), (3, 1), (1, 1), (1, 3), (0, 3)], start, axis=0)
    text = "".join(f"v {x} {y} 0\n" for x, y in outline) + "f 1 2 3 4 5 6\nf 6 5 4 3 2 1\n"
    mesh = load_mesh(write(text), normalise=False)
    assert mesh.area == pytest.approx(10)
    assert mesh.area_faces @ mesh.face_normals[:, 2] == pytest.approx(0)


@given(st.lists(st.floats(0.1, 1), min_size=3, max_size=14), st.integers(0, 1000))
def test_triangles_tile_a_polygon_in_any_plane(radii, seed):
    step = 2 * np.pi / len(radii)
    angles = step * np.arange(len(radii))
    flat = np.stack([radii * np.cos(angles), radii * np.sin(angles), 0 * angles], axis=1)
    frame = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    triangles, _ = triangulate(flat @ frame, np.array([len(radii)]))
    a, b, c = flat[triangles.T]
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert areas.min() > -1e-12
    assert areas.sum() == pytest.approx(np.sin(step) * np.dot(radii, np.roll(radii, 1)) / 2)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:trimesh")
@pytest.mark.parametrize(
    "name",
    [
        "mixed-forms.obj",
        "clean.off",
        "ascii.ply",
        "binary.ply",
        "ascii.stl",
        "binary.stl",
        "clean.glb",
    ],
)
@given(st.floats(0, 1), st.integers(0, 9), st.text("0123456789 \n/-.#fve\\", max_size=6))
def test_a_damaged_file_is_refused_or_normalised(write, name, place, removed, added):
    content = write(SAME_MESH[name], name).read_bytes()
    at = int(place * len(content))
    try:
        model = load_model(write(content[:at] + added.encode() + content[at + removed :], name))
    except MeshError:
        return
    assert model.mesh.extents.max() == pytest.approx(1)
    np.testing.assert_allclose(model.mesh.bounds.sum(axis=0), 0, atol=1e-9)
    assert len(model.uv) == len(model.face_materials) == len(model.mesh.faces)


@pytest.mark.parametrize("folder", ["ShapeNetCore.v2", "meshes13", "odd"])
def test_real_files(real_data, folder):
    paths = [path for path in (real_data / folder).rglob("*") if path.suffix in (".obj", ".off")]
    assert paths
    for path in paths:
        if "damaged" in path.parts:
            with pytest.raises(MeshError, match="NUL"):
                load_model(path)
        else:
            assert load_model(path).mesh.extents.max() == pytest.approx(1)
