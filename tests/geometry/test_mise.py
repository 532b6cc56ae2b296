import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from skimage.measure import marching_cubes

from pipeline.errors import UserError
from pipeline.geometry.conventions import MESHING_BOX, SURFACE_LEVEL
from pipeline.geometry.mise import extract_mesh


def sphere(points, radius=0.4, centre=0):
    return np.linalg.norm(points - centre, axis=1) - radius


def torus(points):
    return np.hypot(np.hypot(points[:, 0], points[:, 1]) - 0.45, points[:, 2] - 0.02) - 0.12


def lollipop(points):
    """The stick passes between the points of both coarser grids."""
    nearest = np.clip(points, [-0.5, 0.027, 0.027], [0.75, 0.027, 0.027])
    return np.minimum(sphere(points, 0.2, [-0.5, 0, 0]), sphere(points, 0.015, nearest))


class Recorded:
    def __init__(self, field):
        self.field, self.calls = field, []

    def __call__(self, points):
        assert points.dtype == np.float32
        self.calls.append(points)
        return self.field(points)


@pytest.mark.parametrize("field", [sphere, torus, lollipop])
def test_gives_the_dense_mesh_for_a_small_share_of_its_queries(field):
    axis = np.linspace(-MESHING_BOX / 2, MESHING_BOX / 2, 65)
    grid = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), axis=-1).reshape(-1, 3)
    vertices, faces, _, _ = marching_cubes(field(grid).reshape(65, 65, 65), SURFACE_LEVEL)
    recorded = Recorded(field)

    mesh = extract_mesh(recorded)

    assert (len(mesh.vertices), len(mesh.faces)) == (len(vertices), len(faces))
    assert KDTree(mesh.vertices).query((vertices / 64 - 0.5) * MESHING_BOX)[0].max() < 1e-5
    queries = np.concatenate(recorded.calls)
    assert len(np.unique(queries, axis=0)) == len(queries) < 0.1 * len(grid)
    assert len(recorded.calls) <= 16


def test_follows_a_thin_part_that_the_coarse_grid_misses():
    assert extract_mesh(lollipop, refinements=0).bounds[1, 0] < -0.2
    assert extract_mesh(lollipop).bounds[1, 0] > 0.75


@given(st.floats(0.15, 0.5), st.lists(st.floats(-0.3, 0.3), min_size=3, max_size=3))
def test_spheres_are_closed_outward_and_in_place(radius, centre):
    mesh = extract_mesh(lambda points: sphere(points, radius, centre), level=0)
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(4 / 3 * np.pi * radius**3, rel=0.03)
    np.testing.assert_allclose(mesh.center_mass, centre, atol=1e-3)


def test_a_shape_that_leaves_the_box_is_capped():
    mesh = extract_mesh(lambda points: points[:, 2], level=0, box=2)
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(4, rel=0.05)


@pytest.mark.parametrize("size", [1e-9, 1, np.inf])
def test_a_field_of_two_values(size):
    mesh = extract_mesh(lambda points: np.where(sphere(points) < 0, -size, size), level=0)
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(4 / 3 * np.pi * 0.4**3, rel=0.03)


@pytest.mark.parametrize("value", [1, SURFACE_LEVEL])
def test_no_surface_gives_an_empty_mesh_after_one_call(value):
    recorded = Recorded(lambda points: np.full(len(points), value))
    assert extract_mesh(recorded).is_empty
    assert len(recorded.calls) == 1


@pytest.mark.parametrize(
    ("field", "settings", "message"),
    [
        (lambda points: np.where(points[:, 0] > 0.5, np.nan, sphere(points)), {}, "NaN"),
        (lambda points: points, {}, "14739 values for 4913 points"),
        (sphere, {"resolution": 0}, "resolution >= 1"),
    ],
)
def test_errors_name_the_cause(field, settings, message):
    with pytest.raises(UserError, match=message):
        extract_mesh(field, **settings)
