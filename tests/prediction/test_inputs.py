"""What a user gives `predict`, and the files that it writes."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
import trimesh
from PIL import Image

from pipeline.errors import UserError
from pipeline.formats.mesh import load_mesh
from pipeline.prediction.observations import observe
from pipeline.prediction.photographs import read_photograph
from pipeline.store.single_files import read_cloud, write_shape

GREY = np.kron([[0, 51], [204, 255]], np.ones((8, 8))).astype("u1")
RGB = np.dstack([GREY, GREY.T, 255 - GREY])
FAR = np.array([400_000.123, 5_400_000.456, 120])


def seen(source, kind, **options):
    run = SimpleNamespace(name="mine", input=kind, recipe=SimpleNamespace(cloud=8))
    return observe(source, run, options.get("id"), options.get("view"))


def cut_out():
    pixels = np.zeros((200, 450, 4), "u1")
    pixels[79:141, 329:391] = (220, 30, 30, 40)  # a soft edge
    pixels[80:140, 330:390, 3] = 255
    return pixels


RESIDUES = {
    "faint pixel": (np.s_[3, 3], 40),
    "opaque speck": (np.s_[190:193, 10:13], 255),
    "faint pixel close by": (np.s_[76, 350], 30),
    "opaque pixel close by": (np.s_[76, 350], 255),
    "faint smudge": (np.s_[20:120, 20:200], 50),
    "line along the border": (np.s_[0, :], 20),
    "haze": (np.s_[:, :], 24),
}


@pytest.mark.parametrize("residue", RESIDUES)
def test_residue_in_a_cut_out_changes_nothing(residue):
    place, alpha = RESIDUES[residue]
    pixels = cut_out()
    pixels[..., 3][place] = np.maximum(pixels[..., 3][place], alpha)
    np.testing.assert_array_equal(read_photograph(pixels), read_photograph(cut_out()))


def test_separate_parts_and_faint_wires_stay():
    pixels = np.zeros((100, 100, 4), "u1")
    pixels[30:60, 30:60] = pixels[70:76, 70:76] = pixels[62:64, 40:42] = 255
    pixels[10:30, 45] = 20
    np.testing.assert_array_equal(read_photograph(pixels), pixels)


def test_a_photograph_with_a_clear_corner_is_no_cut_out():
    pixels = np.full((40, 40, 4), 255, "u1")
    pixels[0, 0] = 0
    assert read_photograph(pixels).shape == (40, 40, 4)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("16.png", GREY.astype("u2") * 257),
        ("16.tif", GREY.astype("u2") * 257),
        ("16-big-endian.tif", (GREY.astype("u2") * 257).astype(">u2")),
        ("16.pgm", GREY.astype("u2") * 257),
        ("8-in-32.tif", GREY.astype("i4")),
        ("16-in-32.tif", GREY.astype("i4") * 257),
        ("32.tif", GREY.astype("i4") << 23),
        ("unit-floats.tif", GREY.astype("f4") / 255),
        ("byte-floats.tif", GREY.astype("f4")),
    ],
)
def test_a_picture_of_any_bit_depth_keeps_its_greys(tmp_path, name, values):
    Image.fromarray(values).save(tmp_path / name)
    np.testing.assert_array_equal(read_photograph(tmp_path / name), read_photograph(GREY))


def test_a_deep_picture_keeps_its_transparent_grey(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "8.png", transparency=51)
    Image.fromarray(GREY.astype("u2") * 257).save(tmp_path / "16.png", transparency=51 * 257)
    np.testing.assert_array_equal(*(read_photograph(tmp_path / f"{n}.png") for n in (8, 16)))


@pytest.mark.parametrize(
    "source",
    [
        RGB,
        RGB / 255,
        RGB.astype("u2") * 257,
        RGB.tolist(),
        Image.fromarray(RGB),
        torch.tensor(RGB / 255, requires_grad=True).permute(2, 0, 1),
        {"rgba": torch.tensor(np.dstack([RGB, 0 * GREY + 255])), "id": "a"},
    ],
    ids=type,
)
def test_a_picture_in_memory_is_seen_like_its_file(tmp_path, source):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    np.testing.assert_equal(seen(source, "rgb").sample, seen(str(tmp_path / "a.png"), "rgb").sample)


def test_a_cloud_and_a_sketch_in_memory(tmp_path):
    cloud = np.random.default_rng(0).random((20, 3)) + FAR
    np.save(tmp_path / "a.npy", cloud)
    np.testing.assert_equal(*(vars(seen(s, "points")) for s in (cloud, tmp_path / "a.npy")))
    sample = seen(
        {"depth": torch.tensor(GREY / 99), "normals": torch.tensor(RGB / 255)}, "2.5d"
    ).sample
    np.testing.assert_array_equal(sample["depth"], GREY / 99)


def test_an_exported_input_is_seen_as_it_is(tmp_path):
    arrays = {"cloud": np.float32(RGB[0]), "rgba": cut_out()[:16, :16], "background": RGB}
    np.savez(path := tmp_path / "a.npz", pose=np.eye(3)[::-1], **arrays)
    both = seen(path, "points").sample | seen(path, "rgb").sample
    np.testing.assert_equal(both, arrays | {"pose": np.eye(3)})


@pytest.mark.parametrize(
    ("source", "kind", "cause"),
    [
        (RGB, "2.5d", "cannot read this ndarray. It needs depth and normals"),
        (RGB, "points", r"shape \(N, 3\)"),
        (Image.fromarray(RGB), "points", "needs a point cloud"),
        (np.ones((500, 3)), "rgb", r"its shape is \(500, 3"),
        (RGB / 128 - 1, "rgb", "from 0 up"),
        (None, "rgb", "cannot be read as a picture"),
        ({"depth": GREY}, "2.5d", "cannot read this item"),
        ({"depth": GREY[None], "normals": RGB[None]}, "2.5d", "not one square view"),
    ],
)
def test_the_wrong_thing_in_memory_is_named(source, kind, cause):
    with pytest.raises(UserError, match=cause):
        seen(source, kind)


@pytest.mark.parametrize("suffix", ["obj", "ply", "glb"])
@pytest.mark.parametrize(("size", "centre"), [(1, FAR), (1e-7, 0 * FAR)])
def test_a_shape_keeps_its_detail_wherever_it_lies(tmp_path, suffix, size, centre):
    ball = trimesh.creation.icosphere(1, size).apply_translation(centre)
    write_shape(path := tmp_path / f"a.{suffix}", ball)
    for mesh in (load_mesh(path, normalise=False), trimesh.load_mesh(path, process=False)):
        np.testing.assert_allclose(mesh.triangles, ball.triangles, rtol=0, atol=1e-5 * size)
    write_shape(path, trimesh.PointCloud(ball.vertices))
    bounds = trimesh.load_scene(path, process=False).bounds
    np.testing.assert_allclose(bounds, ball.bounds, rtol=0, atol=1e-5 * size)


def test_a_text_cloud_keeps_every_digit(tmp_path):
    header = "ply\nformat ascii 1.0\nelement vertex 1\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    (tmp_path / "a.ply").write_text(f"{header}end_header\n{' '.join(map(str, FAR))}\n")
    assert read_cloud(tmp_path / "a.ply").tolist() == [FAR.tolist()]
