"""Triangle soups as plain arrays: cleaning them, and drawing points on them."""

import numpy as np
from trimesh import Trimesh

from pipeline.errors import MeshError


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Row by row: (N, 3), (N, 3) -> (N,)."""
    return np.einsum("ij,ij->i", a, b)


def lengths(vectors: np.ndarray) -> np.ndarray:
    """(N, 3) -> (N,). Several times faster than `np.linalg.norm` on rows this short."""
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """(N, 3) vectors scaled to length 1. A zero vector stays zero."""
    return vectors / np.maximum(lengths(vectors), 1e-30)[:, None]


def area_vectors(corners: np.ndarray) -> np.ndarray:
    """(F, 3, 3) triangles -> (F, 3) normals, each as long as its triangle's area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def distinct_faces(mesh: Trimesh) -> tuple[np.ndarray, np.ndarray]:
    """Welded (V, 3) vertices and (F, 3) faces: each triangle once, and none without area.

    The result depends on neither the order nor the winding of the mesh's faces.
    """
    vertices, faces = np.asarray(mesh.vertices, np.float64), np.asarray(mesh.faces, np.int64)
    if len(faces) == 0:
        raise MeshError("the mesh has no faces")
    if not np.isfinite(vertices).all(axis=1)[faces].all():
        raise MeshError("the mesh has NaN or infinite coordinates")
    vertices, welded = _distinct_rows(vertices)
    faces, _ = _distinct_rows(np.sort(welded[faces], axis=1))
    faces = faces[lengths(area_vectors(vertices[faces])) > 0]
    if len(faces) == 0:
        raise MeshError("the mesh has only faces of zero area")
    used, renumbered = np.unique(faces, return_inverse=True)
    return vertices[used], renumbered.reshape(-1, 3)


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique(rows, axis=0, return_inverse=True)`, without its slow sort of records."""
    order = np.lexsort(rows.T)
    ordered = rows[order]
    is_new = np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)]
    inverse = np.empty(len(rows), np.int64)
    inverse[order] = np.cumsum(is_new) - 1
    return ordered[is_new], inverse


def draw_by_weight(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` random indices into `weights`, sorted, which keeps later look-ups in the cache."""
    weights = weights.astype(np.float64)
    return np.repeat(np.arange(len(weights)), rng.multinomial(count, weights / weights.sum()))


def points_on(corners: np.ndarray, faces: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One uniform float32 point for each of (N,) indices into (F, 3, 3) triangles."""
    a, b, c = (corners[:, i].astype(np.float32).take(faces, axis=0) for i in range(3))
    u, v = rng.random((2, len(faces), 1), dtype=np.float32)
    return a + np.sqrt(u) * (b - a + v * (c - b))
