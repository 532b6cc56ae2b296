"""Smooth shading that keeps sharp edges."""

import numpy as np

SMOOTH_DEGREES = 30.0


def smooth_normals(corners: np.ndarray) -> np.ndarray:
    """At each corner (F, 3, 3), the mean normal of the faces that meet there at a shallow angle.

    So a face that is doubled with reversed winding, as in ShapeNet, does not cancel its twin.
    """
    import igl

    # Corners are welded by their bytes, and adding zero makes -0.0 the same as 0.0.
    points = np.ascontiguousarray(corners.reshape(-1, 3), dtype=np.float32) + np.float32(0)
    _, first, welded = np.unique(points.view("V12").ravel(), return_index=True, return_inverse=True)
    vertices = np.asarray(corners).reshape(-1, 3)[first]
    return igl.per_corner_normals(vertices, welded.reshape(-1, 3), SMOOTH_DEGREES).reshape(-1, 3, 3)
