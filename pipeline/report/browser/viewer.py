"""The meshes of the 3D viewer, few and small enough to travel in a page."""

import math
from typing import Any

import numpy as np

from pipeline.experiments.runs import Run
from pipeline.report.page import spaced
from pipeline.report.results import Results
from pipeline.store.objects import Item

OBJECTS, EXPOSURES = 3, 14
"""Of one run, at most."""
FACES, TRUE_FACES = 3000, 8000
STEPS = 500
"""Coordinates are whole numbers of 1 / STEPS."""
DIGITS = np.array([1 << 42, 1 << 21, 1])
"""Three small integers as one, which sorts far faster than a row does."""


def showcase(run: Run, results: Results) -> list[dict[str, Any]]:
    """The first seed's classes that come first, midway and last, so none is chosen for its looks.

    Held-out classes count as last.
    """
    matrix = results.seeds(run, results.settings.scoring.headline)[0]
    taught = dict(zip(matrix.values.index, matrix.first.tolist(), strict=True))
    items = sorted(results.showcase(run, 0), key=lambda item: (taught[item.class_name], item))
    items = [items[index] for index in spaced(len(items), OBJECTS)]
    frames: dict[Item, list[dict[str, Any]]] = {item: [] for item in items}
    for exposure in spaced(len(matrix.exposures) + 1, EXPOSURES):
        shapes = results.showcase(run, exposure) if matrix.values[exposure].count() else {}
        for item in filter(shapes.__contains__, items):
            mesh, score = shapes[item]
            frame = {"exposure": exposure, "score": round(score, 3)}
            frames[item].append(frame | _encoded(*simplified(*mesh, FACES)))
    objects = []
    for item in items:
        first = taught[item.class_name]
        objects.append(
            {
                "name": f"{item.class_name}, {item.id}",
                "taught": int(first) if math.isfinite(first) else None,
                "truth": _encoded(*simplified(*results.truth(run, item), TRUE_FACES)),
                "frames": frames[item],
            }
        )
    return objects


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


def _encoded(vertices: np.ndarray, faces: np.ndarray) -> dict[str, Any]:
    """Plotly's six columns, as differences from row to row, which compress far better."""
    columns = [*np.rint(vertices * STEPS).T, *faces.T]
    steps = (np.diff(column.astype(int), prepend=0).tolist() for column in columns)
    return dict(zip("xyzijk", steps, strict=True))
