"""Large files are read in blocks and batches, whose borders must not show."""

import tracemalloc

import numpy as np
import pytest
import trimesh

from pipeline.errors import MeshError
from pipeline.formats import companions, limits, mesh, obj_text, polygons
from pipeline.formats.mesh import load_model

OBJ = """v 0 0 0 1 0 0
vt 0 0
v 4 0 0
vt 1 0
v 4 2 0
vt 1 1
f -3/-3 -2/-2 -1/-1
usemtl green
v 0 2 0
v 2 1.5 0
f 1 1 2
f 1/1 \\
  -1/2 \\
  3/-1 4/1
mtllib a library.mtl
usemtl blue
f 1 6 2
v 0 0 1
"""
MTL = "newmtl green\nKd 0 1 0\nnewmtl blue\nKd 0 0 1\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("block", [1, 20, 45, 1000])
def test_a_model_is_the_same_wherever_its_blocks_end(tmp_path, monkeypatch, block, ending):
    monkeypatch.setattr(obj_text, "BLOCK_BYTES", block)
    for module in (polygons, mesh):
        monkeypatch.setattr(module, "FACES_AT_ONCE", 1 + block // 20)
    (tmp_path / "a.obj").write_bytes(OBJ.replace("\n", ending).encode())
    (tmp_path / "a library.mtl").write_text(MTL)
    model = load_model(tmp_path / "a.obj")

    # The quad is concave at its second corner, so it must be cut from there.
    faces = model.mesh.faces.tolist()
    assert [faces[0], faces[3]] == [[0, 1, 2], [0, 5, 1]]
    assert sorted(map(sorted, faces[1:3])) == [[0, 3, 4], [2, 3, 4]]
    colours = [model.materials[number].colour for number in model.face_materials[1:]]
    assert colours == [(0, 1, 0), (0, 1, 0), (0, 0, 1)]
    assert model.uv[0].tolist() == [[0, 0], [1, 0], [1, 1]]
    assert (model.uv[model.mesh.faces == 2] == 1).all() and np.isnan(model.uv[3]).all()
    assert model.colours[3].tolist() == [[1, 0, 0], [0, 0, 1], [0, 0, 1]]


def test_a_library_is_found_across_the_end_of_a_block(tmp_path):
    padding = "#" * (companions._BLOCK_BYTES - 4)
    (tmp_path / "a.obj").write_text(f"{padding}\nmtllib b.mtl\n")
    (tmp_path / "b.mtl").write_text(MTL)
    assert companions.files_read(tmp_path / "a.obj").appearance == [tmp_path / "b.mtl"]


def test_too_many_faces_are_refused_before_the_rest_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(obj_text, "BLOCK_BYTES", 1)
    monkeypatch.setattr(limits, "MAX_FACES", 2)
    (tmp_path / "a.obj").write_text("f 1 2 3\n" * 9 + "\0")
    with pytest.raises(MeshError, match="at least 3 faces; the limit is 2"):
        load_model(tmp_path / "a.obj")


def test_reading_takes_little_more_memory_than_the_mesh(tmp_path, monkeypatch):
    monkeypatch.setattr(obj_text, "BLOCK_BYTES", 1 << 14)
    for module in (polygons, mesh):
        monkeypatch.setattr(module, "FACES_AT_ONCE", 1000)
    trimesh.creation.icosphere(5).export(tmp_path / "a.obj", include_normals=True)
    tracemalloc.start()
    ball = mesh.load_mesh(tmp_path / "a.obj")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * (ball.vertices.nbytes + ball.faces.nbytes)
