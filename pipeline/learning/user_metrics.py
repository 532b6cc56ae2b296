"""A user's metrics, called on each prediction of a batch."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from torch import Tensor

from pipeline.learning.hardware import Batch
from pipeline.learning.tasks.base import Predictor, Task
from pipeline.settings.scoring import UserMetric
from pipeline.store.scores import MeshArrays

Own = Mapping[str, UserMetric]


def user_scores(
    task: Task, predictor: Predictor, batch: Batch, shapes: Sequence[MeshArrays], plugins: Own
) -> dict[str, np.ndarray]:
    """One value for each item, by metric."""
    if not plugins:
        return {}
    rows = list(
        _of_shapes(task, batch, shapes, plugins) if shapes else _of_maps(predictor, batch, plugins)
    )
    return {name: np.array([row[name] for row in rows]) for name in plugins}


def _of_shapes(
    task: Task, batch: Batch, shapes: Sequence[MeshArrays], plugins: Own
) -> Iterator[dict[str, float]]:
    from trimesh import Trimesh

    from pipeline.analysis.shapes import user_shape_scores  # training jobs never need geometry

    poses = batch["pose"].cpu().numpy()
    for item, pose, (vertices, faces) in zip(batch["items"], poses, shapes, strict=True):
        shape = Trimesh(vertices, faces, process=False) if len(faces) else vertices
        yield user_shape_scores(task.data, task.scoring, plugins, item, pose, shape)


def _of_maps(predictor: Predictor, batch: Batch, plugins: Own) -> Iterator[dict[str, float]]:
    from pipeline.analysis.shapes import user_score

    predicted = predictor(batch["input"])
    for row, item in enumerate(batch["items"]):
        mask, scores = _picture(batch["silhouette"][row]) > 0, {}
        for name, metric in plugins.items():
            maps = [_picture(each[metric.of][row]) for each in (predicted, batch)]
            if metric.of == "silhouette":
                maps = [picture > 0 for picture in maps]
            scores[name] = user_score(name, metric, item, *maps, mask)
        yield scores


def _picture(planes: Tensor) -> np.ndarray:
    """(C, S, S) as (S, S, 3), or as (S, S) if C is 1."""
    return planes.movedim(0, -1).squeeze(-1).cpu().numpy()
