"""One shape is never in two splits."""

import json

import numpy as np
import pytest
import trimesh

from pipeline.corpus import duplicates
from pipeline.corpus.signatures import surface_moments
from pipeline.errors import TransientError
from tests.corpus.trees import box, scan, write, zipped

HASH = "1a40eaf5919b1b3f3eaa2b95b99dae6"


def rock(seed=0):
    mesh = trimesh.creation.icosphere(1)
    mesh.vertices *= np.random.default_rng(seed).uniform(0.7, 1.3, (len(mesh.vertices), 1))
    return mesh


def shuffled(mesh):
    order = np.random.default_rng(1).permutation(len(mesh.vertices))
    return trimesh.Trimesh(mesh.vertices[order], order.argsort()[mesh.faces][::-1], process=False)


def splits(corpus):
    return {found.id: found.split for found in corpus.objects}


def test_the_moments_of_a_cube(tmp_path):
    moments = surface_moments(write(tmp_path, {"a.obj": box(2, 2, 2)}) / "a.obj", "y")
    spread = (2 / 4 + 4 / 12) / 6  # two faces at 1/2, and four that span the side
    expected = [1, 1, 1, np.log(6), 0, 0, 0, spread, 0, 0, spread, 0, spread]
    assert moments == pytest.approx(expected, abs=1e-6)


def test_copies_leave_training_and_other_shapes_stay(tmp_path, caplog, monkeypatch):
    text = rock().export(file_type="obj")
    dented = rock()
    dented.vertices[0] *= 0.99
    copies = {
        "bytes.obj": text,
        "comments.obj": f"# another\nmtllib x.mtl\nusemtl other\n{text}".replace("\n", "\r\n"),
        "order.obj": shuffled(rock()).export(file_type="obj"),
        "units.obj": rock().apply_scale(1000).apply_translation([5, 0, 0]).export(file_type="obj"),
        "finer.obj": rock().subdivide().export(file_type="obj", digits=6),
        **{
            f"{kind}.{kind}": rock().export(file_type=kind) for kind in ("off", "ply", "stl", "glb")
        },
    }
    others = {
        "dented.obj": dented.export(file_type="obj"),
        "mirrored.obj": rock().apply_scale([-1, 1, 1]).export(file_type="obj"),
        "unreadable.obj": "",
    }
    write(tmp_path / "rock/train", copies | others)
    write(tmp_path / "rock/test", {"first.obj": text, "empty.obj": ""})
    write(tmp_path, {"stone.zip": zipped({"val/zipped.obj": text, "train/own.obj": box(2)})})
    corpus = scan(tmp_path)
    trained = {id for id, split in splits(corpus).items() if split != "test"}
    assert trained == {"dented", "mirrored", "unreadable", "own"}
    notes = {found.id: found.note for found in corpus.objects if found.note}
    assert len(notes) == len(copies) + 1
    assert notes["zipped"] == "moved from val: the same geometry as rock/first"
    assert "rock/bytes is in test, moved from train" in caplog.text
    monkeypatch.delattr(duplicates, "_shapes")
    assert scan(tmp_path).objects == corpus.objects


def test_a_published_split_is_mended_and_twins_move_together(tmp_path):
    files = {f"a/{HASH}.obj": box(1), f"b/{HASH}.obj": box(2), "a/x.obj": box(1), "a/y.obj": box(1)}
    table = f"class,id,split\na,{HASH},train\nb,{HASH},train\na,x,test\n"
    write(tmp_path / "meshes", files)
    corpus = scan(tmp_path / "meshes", split=write(tmp_path, {"s.csv": table}) / "s.csv")
    assert [found.split for found in sorted(corpus.objects)] == ["test", "test", "unused", "test"]


def test_a_mesh_that_timed_out_is_compared_again(tmp_path, monkeypatch):
    def time_out(*_):
        raise TransientError("took too long")

    write(
        tmp_path / "a", {"train/bytes.obj": box(1), "train/crlf.obj": box(1).replace("\n", "\r\n")}
    )
    write(tmp_path / "a", {"test/first.obj": box(1)})
    with monkeypatch.context() as patch:
        patch.setattr(duplicates.Worker, "call", time_out)
        assert splits(scan(tmp_path)) == {"first": "test", "bytes": "test", "crlf": "train"}
    assert set(splits(scan(tmp_path)).values()) == {"test"}


def test_a_series_of_slightly_different_shapes_is_not_chained_into_one():
    moments = {str(n): [n * 0.6 * duplicates.TOLERANCE, 1] for n in range(100)}
    assert len({first for _, first in duplicates._first_alike(moments)}) == 50


def test_many_gltf_files_are_compared_without_importing_them(tmp_path, monkeypatch):
    monkeypatch.setattr(duplicates, "MOST_IMPORTS", 0)
    monkeypatch.delattr(duplicates, "Worker")
    painted = rock()
    painted.visual.vertex_colors = [255, 0, 0, 255]
    separate = trimesh.exchange.gltf.export_gltf(rock().scene())
    embedded = trimesh.exchange.gltf.export_gltf(rock().scene(), embed_buffers=True)["model.gltf"]
    stretched = json.loads(embedded)
    stretched["nodes"][-1]["scale"] = [1, 2, 1]
    files = {
        "test/first.glb": rock().export(file_type="glb"),
        "test/cut.glb": b"glTF",
        "train/painted.glb": painted.export(file_type="glb"),
        "train/embedded.gltf": embedded,
        **{f"train/separate/{name}": content for name, content in separate.items()},
        "train/stretched.gltf": json.dumps(stretched),
        "train/other.glb": rock(1).export(file_type="glb"),
        "train/damaged.glb": b"glTF",
    }
    write(tmp_path / "rock", files)
    trained = {id for id, split in splits(scan(tmp_path)).items() if split == "train"}
    assert trained == {"stretched", "other", "damaged"}
