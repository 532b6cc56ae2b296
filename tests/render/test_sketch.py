import numpy as np
import pytest
import trimesh

from pipeline.geometry.camera import back_project, sample_poses
from pipeline.geometry.conventions import SURFACE_LEVEL
from pipeline.geometry.sdf import signed_distance
from pipeline.render.sketch import render_sketches

SIZE = 64
FRONT = np.eye(3, dtype=np.float32)[None]
CAMERA = np.array([0, 0, 2.75])


def rays():
    """Worked out from the lens and the sensor, and not by the camera module."""
    millimetres = (np.arange(SIZE) + 0.5) * 32 / SIZE - 16
    x, y = np.meshgrid(millimetres, -millimetres)
    return np.dstack([x, y, np.full_like(x, -50)]) / 50


def first_view(mesh, poses=FRONT):
    sketches = render_sketches(mesh, poses, SIZE)
    return (sketches[name][0] for name in ("depth", "normals", "silhouette"))


def test_types_and_background():
    poses = sample_poses(np.random.default_rng(0), 3)
    sketches = render_sketches(trimesh.creation.box(), poses, SIZE)
    assert {name: (array.dtype.name, array.shape) for name, array in sketches.items()} == {
        "depth": ("float32", (3, SIZE, SIZE)),
        "normals": ("float16", (3, SIZE, SIZE, 3)),
        "silhouette": ("bool", (3, SIZE, SIZE)),
    }
    background = ~sketches["silhouette"]
    assert not sketches["depth"][background].any() and not sketches["normals"][background].any()
    assert np.allclose(np.linalg.norm(sketches["normals"][~background], axis=1), 1, atol=2e-3)


def test_an_off_centre_sphere_in_a_pose():
    radius, centre = 0.3, np.array([0.2, 0.15, -0.1])
    poses = sample_poses(np.random.default_rng(1), 1)
    sphere = trimesh.creation.icosphere(5, radius).apply_translation(centre)
    depth, normals, silhouette = first_view(sphere, poses)

    offset = CAMERA - poses[0] @ centre
    a, b = (rays() ** 2).sum(axis=-1), rays() @ offset
    discriminant = b**2 - a * (offset @ offset - radius**2)
    assert (silhouette != (discriminant > 0)).sum() <= 2
    inner = discriminant > 0.01
    expected = (-b[inner] - np.sqrt(discriminant[inner])) / a[inner]
    assert np.allclose(depth[inner], expected, atol=5e-4)
    radial = (offset + expected[:, None] * rays()[inner]) / radius
    assert np.allclose(normals[inner], radial, atol=0.03)


@pytest.mark.parametrize("slope", [0.0, 0.6])
@pytest.mark.parametrize("faces", [[[0, 1, 2], [0, 2, 3]], [[2, 1, 0], [3, 2, 0]]])
def test_a_plane_has_z_for_depth_and_faces_the_camera_whatever_its_winding(slope, faces):
    corners = [[x, y, -slope * y] for x, y in [(-2, -2), (2, -2), (2, 2), (-2, 2)]]
    depth, normals, silhouette = first_view(trimesh.Trimesh(corners, faces))
    normal = np.array([0, slope, 1]) / np.hypot(slope, 1)
    assert silhouette.all()
    assert np.allclose(depth, -(CAMERA @ normal) / (rays() @ normal), atol=1e-5)
    assert np.allclose(normals, normal, atol=1e-3)


def test_a_mesh_out_of_sight_leaves_only_background():
    *_, silhouette = first_view(trimesh.creation.box().apply_translation([9, 0, 0]))
    assert not silhouette.any()


def test_sketches_agree_with_the_signed_distance_in_each_pose():
    mesh = trimesh.creation.torus(0.3, 0.12).apply_scale([1, 0.7, 1]).apply_translation([0.05] * 3)
    poses = sample_poses(np.random.default_rng(2), 3)
    sketches = render_sketches(mesh, poses, SIZE)
    views = list(
        zip(poses, *(sketches[k] for k in ("depth", "normals", "silhouette")), strict=True)
    )
    points = np.vstack([back_project(depth)[seen] @ pose for pose, depth, _, seen in views])
    normals = np.vstack([normals[seen] @ pose for pose, _, normals, seen in views])

    step = 0.01
    on, above = signed_distance(mesh, np.vstack([points, points + step * normals])).reshape(2, -1)
    assert np.median(np.abs(on)) < 1e-5 and np.abs(on).max() < SURFACE_LEVEL
    # The field's gradient has length 1, so only along the gradient can it rise by a full step.
    assert np.quantile((above - on) / step, 0.01) > 0.95


@pytest.mark.parametrize("doubled", [False, True])
def test_smooth_normals_follow_a_sphere_and_keep_the_edges_of_a_box(doubled):
    poses = sample_poses(np.random.default_rng(0), 2)

    def sketches(mesh, smooth):
        faces = np.vstack([mesh.faces, mesh.faces[:, ::-1]]) if doubled else mesh.faces
        mesh = trimesh.Trimesh(mesh.vertices, faces, process=False)
        return render_sketches(mesh, poses, 64, smooth=smooth)

    def mean_error(smooth):
        seen = sketches(trimesh.creation.icosphere(2, 0.5), smooth)
        radial = back_project(seen["depth"][0])[seen["silhouette"][0]] / 0.5
        return np.linalg.norm(seen["normals"][0][seen["silhouette"][0]] - radial, axis=1).mean()

    assert mean_error(True) < 0.03 < 0.08 < mean_error(False)
    box = trimesh.creation.box([1, 0.5, 0.3])
    np.testing.assert_allclose(*(sketches(box, s)["normals"] for s in (True, False)), atol=2e-3)
