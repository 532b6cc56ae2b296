"""The surface that a 2.5D sketch shows: what a shape run scores without learning anything."""

import numpy as np
from trimesh import Trimesh

from pipeline.geometry.camera import CAMERA_DISTANCE, intrinsics, pixel_rays

CORNERS = np.array([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)])
"""Of a pixel, from its centre, anticlockwise as the camera sees them."""
STEEPEST = 5.0
"""A patch's greatest slope. Seen edge-on, it would reach without end along its pixel's ray."""


def visible_surface(depth: np.ndarray, normals: np.ndarray) -> Trimesh:
    """A mesh in the viewer frame, from one view's depth (S, S) and normals (S, S, 3).

    Each pixel of the object gives the patch of its tangent plane that fills that pixel. Patches
    are not joined to one another, so nothing bridges a jump in depth.
    """
    shown = depth > 0
    rays, normals = pixel_rays(len(depth))[shown], normals[shown].astype(float)
    # Over a step s across the picture's plane, depth is divided by 1 - slope . s.
    facing = -np.einsum("ij,ij->i", normals, rays)
    least = np.linalg.norm(normals[:, :2], axis=1) / STEEPEST
    slopes = normals / np.maximum(facing, least)[:, None]
    steps = CORNERS / intrinsics(len(depth))[0, 0]
    depths = depth[shown][:, None] / (1 - slopes @ steps.T)
    corners = depths[..., None] * (rays[:, None] + steps) + (0, 0, CAMERA_DISTANCE)
    faces = 4 * np.arange(len(corners))[:, None, None] + np.array([(0, 1, 2), (0, 2, 3)])
    return Trimesh(corners.reshape(-1, 3), faces.reshape(-1, 3), process=False)
