"""The camera and the poses that it sees.

The *viewer frame* has x to the right, y up and z towards the camera, which stands at
(0, 0, CAMERA_DISTANCE) and looks at the origin. A *pose* is the rotation that takes the normalised
frame to the viewer frame: `viewer = points @ pose.T`.

Images are square and indexed [row, column], top row first. Image coordinates (u, v) start at the
top left *corner*, so the centre of pixel [row, column] is at (column + 0.5, row + 0.5).
"""

import numpy as np

CAMERA_DISTANCE = 2.75
LENS_MM = 50.0
SENSOR_MM = 32.0

OBJECT_ELEVATION = np.radians(90)
VIEW_ELEVATION = np.radians(50)


def intrinsics(size: int) -> np.ndarray:
    """The (3, 3) matrix K = [[f, 0, size / 2], [0, f, size / 2], [0, 0, 1]], f = size * 50 / 32.

    As in OpenCV, it acts on camera coordinates with y down and z forwards. For a point (x, y, z) of
    the viewer frame, `depth * (u, v, 1) = K @ (x, -y, depth)` with `depth = CAMERA_DISTANCE - z`.
    Unlike in OpenCV, pixel centres lie at half-integers.
    """
    focal, centre = size * LENS_MM / SENSOR_MM, size / 2
    return np.array([[focal, 0, centre], [0, focal, centre], [0, 0, 1]])


def sample_poses(rng: np.random.Generator, views: int) -> np.ndarray:
    """One object's 3-DOF poses, float32 (views, 3, 3). The first k do not depend on `views`.

    The object is turned once, which tilts it, and then once more for each view.
    """
    tilt = _random_turn(rng, OBJECT_ELEVATION)
    poses = [_random_turn(rng, VIEW_ELEVATION) @ tilt for _ in range(views)]
    return np.array(poses, dtype=np.float32).reshape(views, 3, 3)


def _random_turn(rng: np.random.Generator, max_elevation: float) -> np.ndarray:
    """A rotation by any azimuth about y, and then by a bounded elevation about x."""
    angles = rng.uniform((0, -max_elevation), (2 * np.pi, max_elevation))
    (cos_a, cos_e), (sin_a, sin_e) = np.cos(angles), np.sin(angles)
    about_y = np.array([[cos_a, 0, sin_a], [0, 1, 0], [-sin_a, 0, cos_a]])
    about_x = np.array([[1, 0, 0], [0, cos_e, -sin_e], [0, sin_e, cos_e]])
    return about_x @ about_y


def pixel_rays(size: int) -> np.ndarray:
    """The direction through each pixel's centre, float32 (size, size, 3) in the viewer frame.

    Each has z = -1, so a distance along it is a depth.
    """
    (focal, _, centre), *_ = intrinsics(size)
    slopes = (np.arange(size) + 0.5 - centre) / focal
    x, y = np.meshgrid(slopes, -slopes)
    return np.stack([x, y, -np.ones_like(x)], axis=-1).astype(np.float32)


def back_project(depth: np.ndarray) -> np.ndarray:
    """The viewer-frame point (H, W, 3) that each pixel of a depth map (H, W) shows.

    The background, at depth 0, lands on the camera: mask it with the silhouette.
    """
    camera = np.array([0, 0, CAMERA_DISTANCE], dtype=np.float32)
    return camera + depth[..., None] * pixel_rays(depth.shape[-1])


def screen_box(
    points: np.ndarray, pose: np.ndarray, size: int, margin: float = 0.0
) -> tuple[slice, slice]:
    """The rows and columns that normalised points (N, 3) span, with `margin` pixels to spare."""
    x, y, z = pose @ points.T
    depth = CAMERA_DISTANCE - z
    if depth.min() <= 0:
        return slice(0, size), slice(0, size)
    (focal, _, centre), *_ = intrinsics(size)

    def span(slopes: np.ndarray) -> slice:
        start = int(np.floor(centre + focal * slopes.min() - margin))
        stop = int(np.ceil(centre + focal * slopes.max() + margin))
        start = min(max(start, 0), size - 1)
        return slice(start, min(max(stop, start + 1), size))

    return span(-y / depth), span(x / depth)
