import importlib.util
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from trimesh import Trimesh, creation
from trimesh.util import concatenate

from pipeline.errors import MeshError, UserError
from pipeline.formats.mesh import load_mesh
from pipeline.geometry.conventions import SURFACE_LEVEL
from pipeline.geometry.sdf import signed_distance

SIDES = np.array([1.0, 0.6, 0.4])
POINTS = np.random.default_rng(0).uniform(-0.6, 0.6, (6000, 3)) * [1, 0.7, 0.5]
BOX = creation.box(SIDES)


def box_sdf(points, sides=SIDES):
    beyond = abs(points) - np.divide(sides, 2)
    return np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0)


def with_faces(faces):
    return Trimesh(BOX.vertices, faces, process=False)


def box_with_a_gap(width):
    """The top is a lid that leaves a slot along one side."""
    top = BOX.face_normals[:, 2] > 0.5
    lid = Trimesh(BOX.vertices.clip(max=[0.5 - width, 1, 1]), BOX.faces[top], process=False)
    return concatenate([with_faces(BOX.faces[~top]), lid])


def test_box():
    sdf = signed_distance(BOX, POINTS)
    assert sdf.dtype == np.float32
    np.testing.assert_allclose(sdf, box_sdf(POINTS), atol=1e-5)


def test_sphere():
    sdf = signed_distance(creation.icosphere(4, radius=0.5), POINTS)
    np.testing.assert_allclose(sdf, np.linalg.norm(POINTS, axis=1) - 0.5, atol=1e-3)


@pytest.mark.parametrize(
    "faces",
    [
        np.vstack([BOX.faces, BOX.faces[:, ::-1]]),
        np.vstack([BOX.faces[::2], BOX.faces[1::2, ::-1]]),
        BOX.faces[:, ::-1],
        np.vstack([BOX.faces, [[0, 0, 7]]]),
    ],
    ids=["doubled", "some flipped", "inside out", "a face without area"],
)
def test_untidy_faces_change_nothing(faces):
    np.testing.assert_array_equal(
        signed_distance(with_faces(faces), POINTS), signed_distance(BOX, POINTS)
    )


def test_unused_vertices_change_nothing():
    mesh = Trimesh([*BOX.vertices, [1e6, 0, 0], [np.nan] * 3], BOX.faces, process=False)
    np.testing.assert_allclose(signed_distance(mesh, POINTS), box_sdf(POINTS), atol=1e-5)


def test_inner_parts_are_not_surface():
    nested = concatenate([BOX, creation.box(SIDES * 0.6)])
    np.testing.assert_allclose(signed_distance(nested, POINTS), box_sdf(POINTS), atol=2e-3)


@pytest.mark.parametrize("resolution", [128, 256])
def test_a_narrow_gap_is_closed(resolution):
    sdf = signed_distance(box_with_a_gap(0.012), POINTS, resolution=resolution)
    np.testing.assert_allclose(sdf, box_sdf(POINTS), atol=5e-3)


def test_a_wide_gap_lets_the_outside_in():
    assert signed_distance(box_with_a_gap(0.05), [[0, 0, 0]]) == pytest.approx(0.2)


def test_a_sheet_is_outside_on_both_sides():
    sheet = Trimesh(BOX.vertices * [1, 1, 0], BOX.faces[BOX.face_normals[:, 2] > 0.5])
    points = np.vstack([POINTS, POINTS * [1, 1, 0.02]])
    np.testing.assert_allclose(
        signed_distance(sheet, points), box_sdf(points, SIDES * [1, 1, 0]), atol=1e-5
    )


def test_a_wall_thinner_than_a_voxel_has_an_inside():
    sides, points = [1, 0.6, 0.004], POINTS * [0.5, 0.5, 0.02]
    sdf = signed_distance(creation.box(sides), points)
    assert np.mean(abs(sdf - box_sdf(points, sides)) < 1e-3) > 0.99


def test_two_parts_are_both_kept():
    shifts = np.array([[-0.35, 0, 0], [0.35, 0, 0]])
    mesh = concatenate([creation.box([0.3] * 3).apply_translation(shift) for shift in shifts])
    expected = np.min([box_sdf(POINTS - shift, [0.3] * 3) for shift in shifts], axis=0)
    np.testing.assert_allclose(signed_distance(mesh, POINTS), expected, atol=1e-5)


def test_the_hollow_of_a_mug_is_outside():
    outline = [[0, -0.5], [0.4, -0.5], [0.4, 0.5], [0.3, 0.5], [0.3, -0.4], [0, -0.4]]
    sdf = signed_distance(
        creation.revolve(outline, sections=128), [[0, 0, 0], [0, 0, -0.38], [0.35, 0, 0]]
    )
    np.testing.assert_allclose(sdf, [0.3, 0.02, -0.05], atol=5e-4)


@given(st.integers(0, 1000), st.floats(-4, 4), st.floats(-1e4, 1e4))
def test_any_frame_and_scale(seed, exponent, shift):
    rotation, scale = Rotation.random(random_state=seed), 10**exponent
    vertices, points = (
        (rotation.apply(np.array(p)) + shift) * scale for p in (BOX.vertices, POINTS[:500])
    )
    sdf = signed_distance(Trimesh(vertices, BOX.faces, process=False), points, resolution=96)
    np.testing.assert_allclose(sdf / scale, box_sdf(POINTS[:500]), atol=3e-3)


def test_no_points_and_distant_points():
    assert signed_distance(BOX, np.empty((0, 3))).shape == (0,)
    assert signed_distance(BOX, [[1e9, 0, 0]]) == pytest.approx(1e9)


@pytest.mark.parametrize(
    ("mesh", "message"),
    [
        (Trimesh(), "no faces"),
        (with_faces([[0, 0, 1]]), "zero area"),
        (Trimesh(BOX.vertices * np.nan, BOX.faces, process=False), "NaN"),
    ],
)
def test_unusable_meshes(mesh, message):
    with pytest.raises(MeshError, match=message):
        signed_distance(mesh, POINTS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"points": [0, 0, 0]}, r"shape \(N, 3\)"),
        ({"points": [[0, np.nan, 0]]}, "finite"),
        ({"points": POINTS, "backend": "rays"}, "flood, mesh-to-sdf"),
        ({"points": POINTS, "resolution": 0}, "resolution"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(UserError, match=message):
        signed_distance(BOX, **arguments)


def test_agrees_with_the_authors_tool(real_data):
    same_side, errors = [], []
    for path in sorted((real_data / "sdf_reference").glob("*.npz")):
        folder = real_data.joinpath("ShapeNetCore.v2", *path.stem.split("_"))
        with np.load(path) as reference:
            points, expected = reference["points"], reference["sdf"]
        sdf = signed_distance(load_mesh(folder / "models/model_normalized.obj"), points)
        same_side.append(np.mean((sdf <= SURFACE_LEVEL) == (expected <= SURFACE_LEVEL)))
        errors.append(abs(sdf - expected).mean())
    assert np.mean(same_side) >= 0.997
    assert min(same_side) >= 0.98
    assert np.mean(errors) <= 0.0003


@pytest.mark.skipif(not importlib.util.find_spec("mesh_to_sdf"), reason="needs mesh-to-sdf")
def test_mesh_to_sdf_back_end(monkeypatch):
    monkeypatch.setattr("pipeline.geometry.sdf.SCANS", 12)
    points = np.vstack([POINTS[:500], [[5, 0, 0]]])
    mesh = Trimesh(BOX.vertices * 10 + 30, BOX.faces, process=False)
    sdf = signed_distance(mesh, points * 10 + 30, backend="mesh-to-sdf")
    assert np.mean(abs(sdf / 10 - box_sdf(points)) < 0.01) > 0.98
    assert sdf[-1] == pytest.approx(45, abs=0.1)


def test_a_missing_back_end_names_the_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "mesh_to_sdf", None)
    with pytest.raises(UserError, match="pip install"):
        signed_distance(BOX, POINTS, backend="mesh-to-sdf")
