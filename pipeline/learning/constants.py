"""The best that one depth, or one normal, scores when it is predicted for every pixel."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from pipeline.geometry.depth import DEPTH_FLOOR, relative_depth
from pipeline.learning.inputs import planes
from pipeline.learning.metrics import depth_accuracy, normal_accuracy

Sketch = tuple[np.ndarray, np.ndarray]
"""One view's depth (S, S) and normals (S, S, 3), as they are stored."""
MEASURES = {"depth_accuracy": depth_accuracy, "normal_accuracy": normal_accuracy}
MOST_PIXELS = 500
"""Of one view, on which candidates are tried."""


def best_constants(classes: Iterable[Sequence[Sketch]], size: int) -> dict[str, Tensor]:
    """For each metric, the (1, C) value with the best mean over classes of these views."""
    candidates = _candidates()

    def scores(sketch: Sketch) -> list[Tensor]:
        return list(_scores(candidates, sketch, size, MOST_PIXELS).values())

    def mean(rows: Iterable[Sequence[Tensor]]) -> list[Tensor]:
        return [torch.stack(column).nanmean(0) for column in zip(*rows, strict=True)]

    means = mean(mean(map(scores, sketches)) for sketches in classes if sketches)
    pairs = zip(candidates.items(), means, strict=True)
    return {metric: values[score.argmax(), None] for (metric, values), score in pairs}


def constant_scores(best: Mapping[str, Tensor], sketch: Sketch, size: int) -> dict[str, float]:
    """As a network's maps of `size` pixels a side are scored."""
    return {name: float(score) for name, score in _scores(best, sketch, size, size**2).items()}


def _scores(
    constants: Mapping[str, Tensor], sketch: Sketch, size: int, most: int
) -> dict[str, Tensor]:
    """The (N,) scores of (N, C) constants, on `most` evenly spread pixels of the object."""
    maps = relative_depth(sketch[0]), sketch[1]
    depth, normals = (planes(torch.tensor(each)[None], size).flatten(2) for each in maps)
    pixels = depth.flatten().nonzero()[:, 0]
    pixels = pixels[:: len(pixels) // (most + 1) + 1]
    mask = torch.ones(1, 1, len(pixels), dtype=torch.bool)
    return {
        name: measure(constants[name][..., None], truth[..., pixels], mask)
        for (name, measure), truth in zip(MEASURES.items(), (depth, normals), strict=True)
    }


def _candidates() -> dict[str, Tensor]:
    """Depths 1% apart, and the normals that face the camera, at least 6 degrees apart."""
    depths = DEPTH_FLOOR ** torch.linspace(1, 0, 232)
    across = torch.cartesian_prod(*2 * [torch.linspace(-1, 1, 21)])
    across = across[across.norm(dim=1) < 1]
    towards = (1 - across.square().sum(1, keepdim=True)).clamp(0).sqrt()
    return {"depth_accuracy": depths[:, None], "normal_accuracy": torch.hstack([across, towards])}
