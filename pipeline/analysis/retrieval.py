"""The training view that looks most like a test input. Inputs are compared as small vectors."""

from collections.abc import Iterable

import numpy as np

from pipeline.geometry.camera import CAMERA_DISTANCE
from pipeline.geometry.conventions import MESHING_BOX

PIXELS = 32
"""Pictures are averaged down to this many a side."""
CELLS = 12
"""Point clouds are counted in this many cells a side of the meshing box."""


def describe_sketches(depth: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(views, S, S) and (views, S, S, 3) -> (views, D). The background is 1 behind the origin."""
    height = np.where(depth > 0, CAMERA_DISTANCE + 1 - depth.astype("f4"), 0)
    return np.hstack([_coarse(height), _coarse(normals) / 2])


def describe_renders(rgba: np.ndarray) -> np.ndarray:
    """(views, S, S, 4) -> (views, D). With a background, it would be backgrounds that match."""
    alpha = rgba[..., 3:] / np.float32(255)
    return np.hstack([_coarse(rgba[..., :3] * alpha) / 255, _coarse(alpha)])


def describe_clouds(points: np.ndarray) -> np.ndarray:
    """(views, N, 3) -> (views, D): roots of each cell's share, which gives Hellinger's distance."""
    cells = ((points / MESHING_BOX + 0.5) * CELLS).astype(int).clip(0, CELLS - 1)
    counts = [np.bincount(view, minlength=CELLS**3) for view in cells @ CELLS ** np.arange(3)]
    return np.sqrt(np.array(counts, "f4") / points.shape[1])


def nearest[Key](
    queries: np.ndarray, candidates: Iterable[tuple[Key, np.ndarray]]
) -> list[tuple[float, Key, int]]:
    """For each of (N, D) queries, the nearest of all (views, D) vectors: a number that ranks its
    distance, its key and its view.

    Candidates are read once and one at a time, so memory does not grow with their number.
    """
    keys, least = [], np.full(len(queries), np.inf)
    winners = np.zeros((len(queries), 2), int)
    for number, (key, views) in enumerate(candidates):
        keys.append(key)
        distances = np.square(views).sum(1) - 2 * (queries @ views.T)  # less each query's length
        better = distances.min(1) < least
        least[better] = distances.min(1)[better]
        winners[better, 0], winners[better, 1] = number, distances.argmin(1)[better]
    found = zip(least.tolist(), winners.tolist(), strict=True)
    return [(distance, keys[number], view) for distance, (number, view) in found]


def _coarse(pictures: np.ndarray) -> np.ndarray:
    size = pictures.shape[1]
    starts = np.unique(np.arange(PIXELS) * size // PIXELS)
    for axis in (1, 2):
        pictures = np.add.reduceat(pictures, starts, axis, dtype="f4")
    return pictures.reshape(len(pictures), -1) * (len(starts) / size) ** 2
