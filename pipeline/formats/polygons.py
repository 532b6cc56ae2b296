"""Polygons into triangles."""

import mapbox_earcut
import numpy as np

from pipeline.formats import limits

FACES_AT_ONCE = 1 << 16
"""Work on the corners of faces takes many times the memory of the mesh."""


def split_faces(
    vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`triangulate` for a file's faces, whose `corners` (C,) index `vertices` and may be wrong."""
    count = int(np.maximum(sizes - 2, 0).sum())
    limits.check_face_count(count)
    limits.check_corners(vertices, corners)
    triangles, owners = np.empty((count, 3), np.int64), np.empty(count, np.int64)
    corner = row = 0
    for first in range(0, len(sizes), FACES_AT_ONCE):
        batch = sizes[first : first + FACES_AT_ONCE]
        points = vertices[corners[corner : corner + batch.sum()]]
        own, polygons = triangulate(points, batch)
        rows = slice(row, row + len(own))
        triangles[rows], owners[rows] = corner + own, first + polygons
        corner, row = corner + len(points), rows.stop
    return triangles, owners


def triangulate(points: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split polygons, concave ones too, and keep their order and winding.

    `points` (C, 3) holds the corners of one polygon after another, and `sizes` (P,) their counts.
    Returns the triangles (T, 3), as indices into `points`, and the polygon of each (T,).
    A polygon of n corners gives n - 2 triangles, of which some may have no area.
    """
    counts = np.maximum(sizes - 2, 0)
    first_corner = np.cumsum(sizes) - sizes
    first_triangle = np.cumsum(counts) - counts
    owners = np.repeat(np.arange(len(sizes)), counts)
    hubs = first_corner[owners]
    spokes = hubs + np.arange(len(owners)) - first_triangle[owners] + 1
    triangles = np.stack([hubs, spokes, spokes + 1], axis=1)

    # A fan covers its polygon exactly, unless one of its triangles faces the other way.
    fanned = sizes[owners] > 3
    a, b, c = points[triangles[fanned].T]
    areas = np.cross(b - a, c - a)
    normals = np.zeros((len(sizes), 3))
    np.add.at(normals, owners[fanned], areas)
    folded = np.einsum("ij,ij->i", areas, normals[owners[fanned]]) < 0

    for polygon in np.unique(owners[fanned][folded]):
        start = first_corner[polygon]
        ears = _clip_ears(points[start : start + sizes[polygon]], normals[polygon])
        rows = triangles[first_triangle[polygon] :][: counts[polygon]]
        rows[:] = start
        rows[: len(ears)] += ears[: len(rows)]
    return triangles, owners


def _clip_ears(ring: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Triangles (T, 3) of the polygon `ring` (N, 3), each facing along `normal`."""
    flat = np.ascontiguousarray(np.delete(ring, np.abs(normal).argmax(), axis=1))
    ears = mapbox_earcut.triangulate_float64(flat, np.array([len(ring)], dtype=np.uint32))
    # A triangle whose corners come in the ring's own order has the ring's winding.
    return np.sort(ears.reshape(-1, 3).astype(np.int64), axis=1)
