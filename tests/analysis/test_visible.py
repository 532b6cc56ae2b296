"""The visible surface of shapes whose depth and normals are known in closed form."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.analysis.visible import visible_surface
from pipeline.geometry.camera import CAMERA_DISTANCE, intrinsics, pixel_rays
from pipeline.geometry.scores import score_prediction

SIZE, RADIUS = 64, 0.5
FOCAL, CAMERA = SIZE * 50 / 32, np.array([0, 0, CAMERA_DISTANCE])


def ball():
    rays = pixel_rays(SIZE).astype(float)
    a, b = np.square(rays).sum(-1), rays @ CAMERA
    root = b * b - a * (CAMERA_DISTANCE**2 - RADIUS**2)
    depth = np.where(root > 0, (-b - np.sqrt(root.clip(0))) / a, 0)
    return depth, (CAMERA + depth[..., None] * rays) / RADIUS * (root > 0)[..., None]


def test_a_ball_shows_the_cap_within_its_horizon():
    surface = visible_surface(*ball())
    errors = np.abs(np.linalg.norm(surface.vertices, axis=1) - RADIUS) / (CAMERA_DISTANCE / FOCAL)
    assert np.median(errors) < 0.05 and errors.max() < 0.5**0.5  # in pixels; the worst is the rim's
    share = (1 - RADIUS / CAMERA_DISTANCE) / 2
    assert 0.8 * share < surface.area / (4 * np.pi * RADIUS**2) < share  # the rim is seen edge-on
    assert ((surface.triangles_center * surface.face_normals).sum(1) > 0).all()

    rng = np.random.default_rng(0)
    truth = rng.standard_normal((50_000, 3))
    truth *= RADIUS / np.linalg.norm(truth, axis=1, keepdims=True)
    scores = score_prediction(surface, truth, None, rng, samples=50_000, full=False)
    assert 0.9 < scores["fscore@1"] / (2 * share / (1 + share)) < 1  # of the whole cap's score


def test_nothing_bridges_two_plates_and_each_reaches_its_pixels_edges():
    depth = np.zeros((SIZE, SIZE))
    depth[20:40, 20:40], depth[25:35, 30] = 2.8, 2.77  # a wire, a pixel wide, just above a plate
    surface = visible_surface(depth, (depth > 0)[..., None] * (0, 0, 1.0))
    assert np.ptp(surface.triangles[..., 2], axis=1).max() < 1e-6
    assert surface.area == pytest.approx((390 * 2.8**2 + 10 * 2.77**2) / FOCAL**2)


@given(st.floats(-1, 1), st.floats(-1, 1))
def test_a_slanted_plane_is_exact_and_covers_just_its_pixels(right, up):
    normal, rays = np.array([right, up, 1]) / np.hypot(np.hypot(right, up), 1), pixel_rays(SIZE)
    depth = np.zeros((SIZE, SIZE))
    depth[24:40, 28:33] = (-CAMERA @ normal / (rays @ normal))[24:40, 28:33]
    vertices = visible_surface(depth, (depth > 0)[..., None] * normal).vertices
    assert np.abs(vertices @ normal).max() < 1e-5
    u, v, w = intrinsics(SIZE) @ ((vertices - CAMERA) * (1, -1, -1)).T
    assert [*np.sort(u / w)[[0, -1]], *np.sort(v / w)[[0, -1]]] == pytest.approx([28, 33, 24, 40])


def test_an_edge_on_pixel_adds_little_and_an_empty_view_nothing():
    depth = np.zeros((SIZE, SIZE))
    normals = np.full((SIZE, SIZE, 3), (1.0, 0, 0))
    assert not len(visible_surface(depth, normals).faces)
    depth[32, 32] = 2.75
    assert np.ptp(visible_surface(depth, normals).vertices[:, 2]) < 5.01 * 2.75 / FOCAL
