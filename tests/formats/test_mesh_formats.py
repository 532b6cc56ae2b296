"""Polygons in OFF and PLY, and faults that are not the file's."""

import errno
import struct
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from pipeline.errors import MeshError
from pipeline.formats import limits, stl
from pipeline.formats.mesh import load_mesh, load_model

# An L of area 5 that no fan from its first corner covers, a triangle of 1.5 and a square of 3.
POINTS = [(3, 1, 0), (1, 1, 0), (1, 3, 0), (0, 3, 0), (0, 0, 0), (3, 0, 0), (0, 0, 1), (0, 3, 1)]
FACES = [(4, 6, 5), (0, 1, 2, 3, 4, 5), (4, 3, 7, 6)]
AREAS = [1.5, 5, 3]
FORMS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


def ply(form, newline="\n", colour="uchar"):
    """Face n has the nth primary colour, and its corners' x and y over 4 for uv."""
    header = f"""ply
        format {form} 1.0
        comment Gr\xf6\xdfe
        element vertex {len(POINTS)}
        property float32 x\nproperty float y\nproperty double z
        element face {len(FACES)}
        property list uint8 float texcoord
        property list uchar int vertex_index
        property {colour} red\nproperty {colour} green\nproperty {colour} blue
        element edge 1
        property int vertex1\nproperty int vertex2
        end_header\n"""
    rows = [("ffd", point) for point in POINTS]
    for face, rgb in zip(FACES, (255 * np.eye(3, dtype=int)).tolist(), strict=True):
        uv, n = [value / 4 for corner in face for value in POINTS[corner][:2]], len(face)
        code = {"uchar": "B", "int": "i", "float": "f"}[colour]
        rows.append((f"B{2 * n}fB{n}i3{code}", (2 * n, *uv, n, *face, *rgb)))
    rows.append(("ii", (0, 7)))
    if form == "ascii":
        body = "".join(" ".join(map(str, row)) + newline for _, row in rows).encode()
    else:
        body = b"".join(struct.pack(FORMS[form] + code, *row) for code, row in rows)
    return newline.join(line.strip() for line in header.split("\n")).encode("latin-1") + body


def saved(path, content):
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(("newline", "colour"), [("\n", "uchar"), ("\r\n", "int"), ("\n", "float")])
@pytest.mark.parametrize("form", FORMS)
def test_ply_faces_of_any_size_keep_their_areas_and_colours(tmp_path, form, newline, colour):
    path = saved(tmp_path / "a.ply", ply(form, newline, colour))
    areas = load_mesh(path, normalise=False).area_faces
    assert areas @ load_model(path).colours[:, 0] == pytest.approx(AREAS)


@pytest.mark.parametrize("form", FORMS)
def test_ply_polygons_keep_their_uv(tmp_path, form):
    Image.new("RGB", (1, 1)).save(tmp_path / "t.png")
    path = saved(
        tmp_path / "a.ply", ply(form).replace(b"comment", b"comment TextureFile t.png\ncomment")
    )
    corners = load_mesh(path, normalise=False).triangles
    np.testing.assert_array_equal(load_model(path).uv, corners[..., :2] / 4)


@pytest.mark.parametrize("form", FORMS)
def test_a_ply_that_is_not_as_long_as_it_says_is_refused(tmp_path, form):
    whole = ply(form).rstrip(b"\n")
    for content in [whole + b" 1 2", *(whole[:end] for end in range(0, len(whole), 7))]:
        with pytest.raises(MeshError, match="damaged or truncated"):
            load_mesh(saved(tmp_path / "a.ply", content))


def test_each_face_of_a_ply_shows_the_texture_that_it_chooses(tmp_path):
    for name in ("red", "blue"):
        Image.new("RGB", (1, 1), name).save(tmp_path / f"{name}.png")
    comments = "".join(f"comment TextureFile {name}.png\n" for name in ("red", "gone", "blue"))
    header = ply("ascii").decode("latin-1").split("element face")[0].replace("comment", comments, 1)
    header += "element face 4\nproperty list uchar int vertex_indices\n"
    header += "property list uchar float texcoord\nproperty int texnumber\nend_header\n"
    rows = [" ".join(map(str, point)) for point in POINTS]
    rows += [f"3 4 6 5 6 0 0 1 0 0 1 {number}" for number in (2, 0, 1, -1)]
    model = load_model(saved(tmp_path / "a.ply", (header + "\n".join(rows)).encode()))
    blue, red, gone, plain = (model.materials[n].texture for n in model.face_materials)
    assert (blue[0, 0, :3].tolist(), red[0, 0, :3].tolist()) == ([0, 0, 255], [255, 0, 0])
    assert (gone, plain, model.missing) == (None, None, ("gone.png",))


@pytest.mark.parametrize("rows", [["11 0 1 2 3 4 5 -1 4 5 6 7"], ["7 0 1 2 3 4 5 -1", "4 4 5 6 7"]])
def test_ply_strips_are_wound_alike(tmp_path, rows):
    header = "ply\nformat ascii 1.0\nelement vertex 8\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += f"element tristrips {len(rows)}\nproperty list int int vertex_indices\nend_header\n"
    ladder = [f"{x} {y} 0" for y in range(4) for x in (0, 1)]
    path = saved(tmp_path / "a.ply", (header + "\n".join(ladder + rows)).encode())
    mesh = load_mesh(path, normalise=False)
    assert (mesh.area, mesh.face_normals.tolist()) == (3, [[0, 0, 1]] * 6)


@pytest.mark.parametrize(("keyword", "colour"), [("OFF", ""), ("COFF", " 255 0 0 255")])
def test_off_faces_of_any_size_keep_their_area(tmp_path, keyword, colour):
    rows = [*POINTS, *((len(face), *face) for face in FACES)]
    text = f"{keyword}\n8 3 0\n" + "".join(" ".join(map(str, row)) + f"{colour}\n" for row in rows)
    mesh = load_mesh(saved(tmp_path / "a.off", text.encode()), normalise=False)
    assert mesh.area == pytest.approx(sum(AREAS))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.off", b"OFF3 10000001 0\n"),
        ("a.ply", ply("ascii").replace(b"face 3", b"face 10000001")),
    ],
    ids=["off", "ply"],
)
def test_a_header_with_too_many_faces_is_enough_to_refuse(tmp_path, name, content):
    with pytest.raises(MeshError, match="10,000,001 faces; the limit is 10,000,000"):
        load_mesh(saved(tmp_path / name, content))


@pytest.mark.parametrize("name", ["a.obj", "a.off", "a.ply", "a.stl", "a.glb"])
def test_an_oversized_file_is_refused_unread(tmp_path, name, monkeypatch):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    monkeypatch.setattr(Path, "read_bytes", None)
    with pytest.raises(MeshError, match="the limit is 1,000,000,000"):
        load_model(tmp_path / name)


@pytest.mark.parametrize("code", [errno.EIO, errno.ESTALE, errno.EMFILE, errno.EACCES, None])
@pytest.mark.parametrize("method", ["open", "stat"])
@pytest.mark.parametrize("name", ["a.obj", "a.mtl", "t.png"])
def test_a_fault_of_the_machine_is_not_blamed_on_the_mesh(
    tmp_path, monkeypatch, name, method, code
):
    Image.new("RGB", (1, 1)).save(tmp_path / "t.png")
    saved(tmp_path / "a.mtl", b"newmtl a\nmap_Kd t.png\n")
    saved(tmp_path / "a.obj", b"mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    fault, original = OSError(code, "fault") if code else MemoryError(), getattr(Path, method)

    def failing(path, *arguments, **options):
        if path.name == name:
            raise fault
        return original(path, *arguments, **options)

    monkeypatch.setattr(Path, method, failing)
    with pytest.raises(type(fault)):
        load_model(tmp_path / "a.obj")


def test_running_out_of_memory_in_a_parser_is_not_damage(tmp_path, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    trimesh.creation.box().export(tmp_path / "a.stl")
    monkeypatch.setattr(stl, "load_stl_binary", exhausted)
    with pytest.raises(MemoryError):
        load_mesh(tmp_path / "a.stl")
