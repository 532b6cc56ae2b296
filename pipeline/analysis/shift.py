"""Output distribution shift between consecutive exposures (section 6 and supplement D)."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from pipeline.experiments.runs import Run
from pipeline.geometry.depth import relative_depth
from pipeline.seeding import generator
from pipeline.store.objects import ObjectStore

SHAPES_PER_CLASS, VIEWS_PER_CLASS, PIXELS = 1000, 800, 1000


def wasserstein(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The first Wasserstein distance between samples (n, P) and (m, P), for each of P columns.

    It is the area between two quantile functions, whose steps lie alike in every column.
    """
    n, m = len(first), len(second)
    edges = np.union1d(np.arange(n + 1) * m, np.arange(m + 1) * n)
    gaps = np.sort(first, axis=0)[edges[:-1] // m] - np.sort(second, axis=0)[edges[:-1] // n]
    return np.diff(edges) / (n * m) @ np.abs(gaps)


def mean_shift(outputs: Sequence[np.ndarray]) -> float:
    """Of one array (items, support points) per exposure, as a share of the outputs' range."""
    outputs = [values for values in outputs if len(values)]
    if len(outputs) < 2:
        return math.nan
    extent = max(values.max() for values in outputs) - min(values.min() for values in outputs)
    distances = [wasserstein(*pair).mean() for pair in pairwise(outputs)]
    return float(np.mean(distances) / extent) if extent else 0.0


def label_shift(counts: Sequence[Mapping[str, int]], classes: Sequence[str]) -> float:
    """`mean_shift` of one-hot labels, from each exposure's count of items per class.

    Two samples of zeros and ones lie as far apart as their means.
    """
    shares = np.array([[count.get(name, 0) for name in classes] for count in counts], dtype=float)
    shares /= shares.sum(1, keepdims=True).clip(1)
    return float(np.abs(np.diff(shares, axis=0)).mean()) if len(counts) > 1 else math.nan


def class_outputs(store: ObjectStore, run: Run, class_name: str) -> np.ndarray:
    """What `run` should predict for a class's training objects, as (objects, support points)."""
    items, (output,) = store.items(class_name, "train"), run.outputs
    if output == "sdf":
        rows = [
            store.read("sdf", item, f"support_{run.frame}") for item in items[:SHAPES_PER_CLASS]
        ]
        return np.array(rows).reshape(len(rows), PIXELS)
    rows, pixels = [], None
    for item in items[:VIEWS_PER_CLASS]:
        picture = store.read("sketch", item, output, 0).astype(np.float32)
        if output == "depth":
            margin = len(picture) // 4
            picture = relative_depth(picture)[margin:-margin, margin:-margin]
        if pixels is None:
            pixels = generator("pixels").choice(picture.size, PIXELS, replace=picture.size < PIXELS)
        rows.append(picture.ravel()[pixels])
    return np.array(rows).reshape(len(rows), PIXELS)
