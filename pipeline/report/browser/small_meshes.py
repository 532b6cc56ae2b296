"""Meshes made small enough to travel in a page."""

import numpy as np

from pipeline.store.scores import MeshArrays

STEPS = 500
"""Coordinates are whole numbers of 1 / STEPS."""
DIGITS = np.array([1 << 42, 1 << 21, 1])
"""Three small integers as one, which sorts far faster than a row does."""


def simplified(vertices: np.ndarray, faces: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """At most that many faces, by merging the vertices in each cell of an ever coarser grid.

    Unlike edge collapse, this takes any soup of triangles. A point cloud is only cut short.
    """
    if not len(faces):
        return vertices[:most], faces
    cell = 1 / STEPS
    while True:
        keys = np.floor(vertices / cell).astype(np.int64) @ DIGITS
        merged = np.unique(keys, return_inverse=True)[1]
        corners = np.sort(merged[faces], axis=1)
        whole = np.flatnonzero((np.diff(corners, axis=1) > 0).all(1))
        kept = whole[np.unique(corners[whole] @ DIGITS, return_index=True)[1]]
        if len(kept) <= most:
            break
        cell *= max(1.25, (len(kept) / most) ** 0.5)
    sums = np.stack([np.bincount(merged, column) for column in vertices.T], axis=1)
    used, renumbered = np.unique(merged[faces[kept]], return_inverse=True)
    return (sums / np.bincount(merged)[:, None])[used], renumbered.reshape(-1, 3)


def encoded(mesh: MeshArrays, most: int) -> list[np.ndarray]:
    """The columns of its vertices and faces, as differences from row to row, which compress."""
    vertices, faces = simplified(*mesh, most)
    columns = [*np.rint(vertices * STEPS).T, *faces.T]
    return [np.diff(column.astype(int), prepend=0) for column in columns]
