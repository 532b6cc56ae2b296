import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from trimesh import Trimesh, creation
from trimesh.util import concatenate

from pipeline.formats.mesh import load_mesh
from pipeline.geometry.conventions import MESHING_BOX, SURFACE_LEVEL
from pipeline.geometry.sampling import sample_shape
from pipeline.geometry.sdf import signed_distance

SIDES = np.array([1.0, 0.6, 0.4])
BOX = creation.box(SIDES)
SHEET = Trimesh(BOX.vertices * [1, 1, 0], BOX.faces[BOX.face_normals[:, 2] > 0.5])


def box_sdf(points, sides=SIDES):
    beyond = abs(points) - np.divide(sides, 2)
    return np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0)


def sample(mesh, seed=0, samples=4000, surface_points=40_000, **settings):
    rng = np.random.default_rng(seed)
    return sample_shape(mesh, rng, samples=samples, surface_points=surface_points, **settings)


def surface(mesh, count=40_000):
    shape = sample(mesh, samples=0, surface_points=count)
    return shape["surface_points"], shape["surface_normals"]


def band_shares(sdf):
    return np.histogram(abs(sdf), [0, 0.03, 0.1, np.inf])[0] / len(sdf)


@pytest.fixture(scope="module")
def nested():
    return sample(concatenate([BOX, creation.box(SIDES * 0.7)]), probes=np.eye(3))


def test_values_are_those_of_the_outer_solid(nested):
    assert {array.dtype for array in nested.values()} == {np.dtype(np.float32)}
    np.testing.assert_allclose(nested["sdf"], box_sdf(nested["points"]), atol=2e-3)
    np.testing.assert_allclose(nested["probe_sdf"], [0.5, 0.7, 0.8], atol=1e-6)


def test_bands_are_half_inside_a_thick_shape(nested):
    sdf = nested["sdf"]
    np.testing.assert_allclose(band_shares(sdf), [0.5, 0.3, 0.2])
    assert np.mean(sdf <= SURFACE_LEVEL) == 0.5
    np.testing.assert_allclose(band_shares(sdf[sdf <= SURFACE_LEVEL]), [0.5, 0.3, 0.2])


def test_a_sheet_fills_its_bands_from_outside():
    sdf = sample(SHEET)["sdf"]
    np.testing.assert_allclose(band_shares(sdf), [0.5, 0.3, 0.2])
    assert np.mean(sdf <= SURFACE_LEVEL) == pytest.approx(0.25, abs=0.02)


def test_a_sheet_can_keep_half_of_its_samples_inside():
    sdf = sample(SHEET, shortfall="inside")["sdf"]
    np.testing.assert_allclose(band_shares(sdf), [0.75, 0.15, 0.1])
    assert np.mean(sdf <= SURFACE_LEVEL) == 0.5


def test_a_slab_passes_only_its_deepest_samples_on():
    sdf = sample(creation.box([1, 1, 0.16]), shortfall="inside")["sdf"]
    np.testing.assert_allclose(band_shares(sdf[sdf <= SURFACE_LEVEL]), [0.5, 0.5, 0])
    np.testing.assert_allclose(band_shares(sdf[sdf > SURFACE_LEVEL]), [0.5, 0.3, 0.2])


def test_any_window_of_rows_is_a_fair_sample(nested):
    for window in np.split(nested["sdf"], 4):
        np.testing.assert_allclose(band_shares(window), [0.5, 0.3, 0.2], atol=0.05)
    for window in np.split(nested["surface_normals"], 10):
        np.testing.assert_allclose(window.mean(axis=0), 0, atol=0.05)


def test_far_samples_reach_the_corners_of_the_box_in_any_pose():
    points = sample(SHEET, samples=32768, surface_points=0)["points"]
    assert np.linalg.norm(points, axis=1).max() <= MESHING_BOX * 3**0.5 / 2
    assert (points.max(axis=0) > 1.15).all()
    assert (points.min(axis=0) < -1.15).all()


def test_surface_points_are_on_the_level_with_outward_normals(nested):
    points, normals = nested["surface_points"], nested["surface_normals"]
    np.testing.assert_allclose(box_sdf(points), SURFACE_LEVEL, atol=1e-5)
    np.testing.assert_allclose(box_sdf(points + 0.1 * normals), SURFACE_LEVEL + 0.1, atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1, atol=1e-5)


def test_surface_points_are_uniform_by_area(nested):
    on_sides = (abs(nested["surface_normals"]) > 0.9999).mean(axis=0)
    areas = 2 * SIDES.prod() / SIDES
    rounded_edges = 4 * SIDES.sum() * SURFACE_LEVEL * np.pi / 2
    np.testing.assert_allclose(on_sides, areas / (areas.sum() + rounded_edges), atol=0.008)


def test_a_sheet_has_two_sides_and_a_rim():
    points, normals = surface(SHEET)
    np.testing.assert_allclose(box_sdf(points, SIDES * [1, 1, 0]), SURFACE_LEVEL, atol=1e-5)
    rim = 3.2 * np.pi * SURFACE_LEVEL
    for side in (1, -1):
        assert np.mean(normals[:, 2] == side) == pytest.approx(0.6 / (1.2 + rim), abs=0.008)


def test_overlapping_faces_count_once():
    half = Trimesh(SHEET.vertices.clip(min=[0, -1, -1]), SHEET.faces)
    points, _ = surface(concatenate([SHEET, half]))
    assert np.mean(points[:, 0] > 0) == pytest.approx(0.5, abs=0.02)


def test_a_wire_gets_the_area_of_its_offset_surface():
    wire = creation.box([1, 0.001, 0.001]).apply_translation([0, 0, 0.2])
    points, _ = surface(concatenate([SHEET, wire]))
    area = 0.004 + 2 * np.pi * SURFACE_LEVEL
    assert np.mean(points[:, 2] > 0.1) == pytest.approx(area / (area + 1.23), rel=0.15)


def test_concave_edges_are_neither_bare_nor_crowded():
    cross = concatenate([creation.box([1, 0.2, 0.2]), creation.box([0.2, 1, 0.2])])
    points, _ = surface(cross, 100_000)
    assert np.mean(abs(signed_distance(cross, points[:5000]) - SURFACE_LEVEL) < 5e-4) > 0.995
    edge = np.linspace([0.106, 0.106, -0.08], [0.106, 0.106, 0.08], 50)
    flat = edge * [3, 1, 1] - [0, 0.003, 0]
    tree = KDTree(points)
    assert tree.query(edge)[0].max() < 0.008
    near_edge, near_flat = (
        tree.query_ball_point(line, 0.02, return_length=True).mean() for line in (edge, flat)
    )
    assert near_edge / near_flat == pytest.approx(1, abs=0.25)


def test_the_seed_decides_everything():
    first, again, other = (sample(SHEET, seed, surface_points=100) for seed in (1, 1, 2))
    for name in first:
        np.testing.assert_array_equal(first[name], again[name])
        assert not np.array_equal(first[name], other[name])


@given(st.integers(0, 1000), st.integers(1, 12), st.integers(0, 500), st.integers(0, 500))
def test_any_triangle_soup_gives_exactly_the_counts(seed, faces, samples, surface_points):
    vertices = np.random.default_rng(seed).uniform(-0.5, 0.5, (3 * faces, 3))
    soup = Trimesh(vertices, np.arange(3 * faces).reshape(-1, 3), process=False)
    shape = sample(soup, seed, samples, surface_points, resolution=48)
    assert {name: array.shape for name, array in shape.items()} == {
        "points": (samples, 3),
        "sdf": (samples,),
        "surface_points": (surface_points, 3),
        "surface_normals": (surface_points, 3),
    }
    assert all(np.isfinite(array).all() for array in shape.values())


def test_a_real_car_keeps_its_surface_points_on_the_level(real_data):
    car = load_mesh(min((real_data / "ShapeNetCore.v2/02958343").glob("*/models/*.obj")))
    points, _ = surface(car, 5000)
    assert np.mean(abs(signed_distance(car, points) - SURFACE_LEVEL) < 0.001) > 0.95
