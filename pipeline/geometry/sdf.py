"""Signed distances to a mesh's outer solid, by either back end."""

import os
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from trimesh import Trimesh

from pipeline.errors import UserError
from pipeline.geometry.solid import OuterSolid
from pipeline.geometry.triangles import distinct_faces, lengths

BACKENDS = ("flood", "mesh-to-sdf")
# The number of views from which mesh-to-sdf scans a mesh: its own default.
SCANS = 100

#: (N, 3) points -> (N,) values.
Field = Callable[[np.ndarray], np.ndarray]


def signed_distance(
    mesh: Trimesh, points: ArrayLike, *, backend: str = "flood", resolution: int = 256
) -> np.ndarray:
    """The (N,) float32 signed distances from (N, 3) points to a mesh, negative inside.

    Points and distances are in the mesh's own frame and units, whatever those are. Inside is what
    cannot be reached from outside once gaps narrower than about 2% of the mesh's longest side are
    closed, so winding, doubled faces and inner parts make no difference.

    The "flood" back end finds the inside on voxels of 1.2 / `resolution` times that side.
    "mesh-to-sdf" uses the package of that name, which is slower and closes no gaps.
    """
    points = as_points(points, "points")
    if backend == "flood":
        return OuterSolid(mesh, resolution).signed_distance(points)
    return external_field(mesh, backend)(points)


def as_points(values: ArrayLike, name: str) -> np.ndarray:
    """`values` as a finite (N, 3) float64 array, or an error that calls them `name`."""
    points = np.asarray(values, np.float64)
    if points.ndim != 2 or points.shape[1] != 3:
        raise UserError(f"{name} must have shape (N, 3), not {points.shape}")
    if not np.isfinite(points).all():
        raise UserError(f"{name} must be finite, but some are NaN or infinite")
    return points


def external_field(mesh: Trimesh, backend: str) -> Field:
    """The mesh's signed distance according to another package, in the mesh's frame."""
    if backend != "mesh-to-sdf":
        raise UserError(f"unknown SDF back end {backend!r}: choose from {', '.join(BACKENDS)}")
    vertices, faces = distinct_faces(mesh)
    # Its cameras look at the unit sphere.
    centre = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    radius = 1.1 * lengths(vertices - centre).max()
    scans = _scan(Trimesh((vertices - centre) / radius, faces, process=False))

    def field(points: np.ndarray) -> np.ndarray:
        if len(points) == 0:
            return np.empty(0, np.float32)
        points = (points - centre) / radius
        distance = scans(points)
        # It takes a point that no camera has in view to be inside.
        return (radius * np.where(lengths(points) > 1, abs(distance), distance)).astype(np.float32)

    return field


def _scan(mesh: Trimesh) -> Field:
    os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
    try:
        from mesh_to_sdf import get_surface_point_cloud

        cloud = get_surface_point_cloud(
            mesh, bounding_radius=1, scan_count=SCANS, calculate_normals=False
        )
    except ModuleNotFoundError as error:
        raise UserError(
            f"the mesh-to-sdf back end is not installed ({error}): "
            "run pip install 'continual-shapes[mesh-to-sdf]', or use the flood back end"
        ) from error
    except Exception as error:  # OpenGL fails with a different type at each layer.
        raise UserError(
            f"mesh-to-sdf could not render ({error}). Without a display it needs EGL: "
            "run apt-get install libegl1 libgl1 libgl1-mesa-dri libglu1-mesa, "
            "or use the flood back end"
        ) from error
    # Its default sign follows the faces' normals, which most real models get wrong.
    return lambda points: cloud.get_sdf_in_batches(points, use_depth_buffer=True)
