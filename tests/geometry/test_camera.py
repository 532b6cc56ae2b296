import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pipeline.geometry.camera import (
    CAMERA_DISTANCE,
    back_project,
    intrinsics,
    sample_poses,
    screen_box,
)


def project(points, size):
    x, y, z = points.reshape(-1, 3).T
    u, v, depth = intrinsics(size) @ [x, -y, CAMERA_DISTANCE - z]
    return u / depth, v / depth


def test_poses_are_rotations():
    poses = sample_poses(np.random.default_rng(0), 50)
    assert (poses.shape, poses.dtype) == ((50, 3, 3), np.float32)
    assert np.allclose(poses @ poses.transpose(0, 2, 1), np.eye(3), atol=1e-6)
    assert np.allclose(np.linalg.det(poses), 1, atol=1e-6)


def test_more_views_extend_fewer():
    few, many = (sample_poses(np.random.default_rng(0), views) for views in (3, 25))
    assert np.array_equal(few, many[:3])


def test_views_circle_one_tilted_axis_within_50_degrees():
    tilts = []
    for seed in range(30):
        poses = sample_poses(np.random.default_rng(seed), 200)
        # The camera never rolls about its line of sight, so each x axis is normal to the pole.
        _, spread, axes = np.linalg.svd(poses[:, 0])
        assert spread[2] < 1e-4
        pole = axes[2] * np.sign(poses[0, 1] @ axes[2])
        elevations = np.degrees(np.arcsin(poses[:, 2] @ pole))
        assert -50.01 < elevations.min() < -45 and 45 < elevations.max() < 50.01
        azimuths = np.arctan2(poses[:, 0] @ axes[0], poses[:, 0] @ axes[1])
        assert np.histogram(azimuths, bins=8, range=(-np.pi, np.pi))[0].min() > 5
        tilts.append(np.degrees(np.arccos(pole[1])))
    assert min(tilts) < 15 and 75 < max(tilts) < 90.01


def test_the_lens_is_50_mm_on_a_32_mm_sensor():
    top_right = np.array([16, 16, -50]) / 50 + [0, 0, CAMERA_DISTANCE]
    assert np.allclose(project(top_right, 256), [[256], [0]])


@pytest.mark.parametrize("size", [1, 7, 64])
def test_back_projected_points_project_to_their_pixel_centres(size):
    depth = np.random.default_rng(0).uniform(2, 3, (size, size))
    points = back_project(depth)
    rows, columns = np.indices((size, size)).reshape(2, -1)
    assert np.allclose(project(points, size), [columns + 0.5, rows + 0.5], atol=1e-4)
    assert np.allclose(points[..., 2], CAMERA_DISTANCE - depth)


def test_the_screen_box_is_tight():
    points = np.random.default_rng(0).uniform(-0.1, 0.5, (20, 3))
    pose = Rotation.from_euler("xyz", [10, 70, 30], degrees=True).as_matrix()
    for span, values in zip(
        screen_box(points, pose, 64), project(points @ pose.T, 64)[::-1], strict=True
    ):
        assert (span.start, span.stop) == (int(values.min()), int(values.max()) + 1)


def test_points_behind_the_camera_get_the_whole_frame():
    assert screen_box(np.array([[0, 0, 0], [0, 0, 5]]), np.eye(3), 8) == (slice(0, 8), slice(0, 8))
