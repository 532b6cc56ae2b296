"""One predicted shape against the stored truth, by a study's protocol and a user's metrics."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from trimesh import Trimesh

from pipeline.errors import UserError
from pipeline.geometry.scores import sample_prediction, score_prediction
from pipeline.registry import resolve
from pipeline.seeding import generator
from pipeline.settings.scoring import ScoringSettings, UserMetric
from pipeline.store.objects import Item, ObjectStore


@dataclass(frozen=True)
class Prediction:
    """What a user's metric is given first. A predicted point cloud has only `points`."""

    points: np.ndarray
    normals: np.ndarray | None
    mesh: Trimesh | None


@dataclass(frozen=True)
class Truth:
    """What it is given second, in the same frame."""

    points: np.ndarray
    normals: np.ndarray
    queries: np.ndarray
    sdf: np.ndarray
    """The signed distance at each of `queries`."""
    item: Item


def score_shape(
    store: ObjectStore,
    scoring: ScoringSettings,
    final: bool,
    item: Item,
    pose: np.ndarray,
    shape: Any,
) -> dict[str, float]:
    """`shape` is a mesh or (N, 3) points. `pose` takes the stored object into the shape's frame."""
    return score_prediction(
        shape,
        *true_surface(store, item, pose),
        generator("score", *item),
        samples=scoring.samples,
        thresholds=scoring.thresholds,
        full=final or scoring.chamfer == "always",
    )


def user_shape_scores(
    store: ObjectStore,
    scoring: ScoringSettings,
    metrics: Mapping[str, UserMetric],
    item: Item,
    pose: np.ndarray,
    shape: Any,
) -> dict[str, float]:
    """The user's metrics, on the very points that `score_shape` draws."""
    if not metrics:
        return {}
    points, normals = sample_prediction(shape, scoring.samples, generator("score", *item))
    if not len(points):
        return {name: own.worst for name, own in metrics.items()}
    prediction = Prediction(points, normals, shape if isinstance(shape, Trimesh) else None)
    queries, sdf = (store.read("sdf", item, name).astype("f4") for name in ("points", "sdf"))
    truth = Truth(*true_surface(store, item, pose), queries @ pose.T, sdf, item)
    return {name: user_score(name, own, item, prediction, truth) for name, own in metrics.items()}


def user_score(name: str, own: UserMetric, item: Item, *arguments: object) -> float:
    """Call a user's metric. It may give NaN, to leave an item out."""
    result = resolve(own.function)(*arguments)
    try:
        value, (low, high) = float(result), own.limits
    except (TypeError, ValueError):
        raise UserError(
            f"metrics.{name} must give one number, not {type(result).__name__}"
        ) from None
    if math.isinf(value) or value < low or value > high:
        where = f"{item.class_name} {item.id}"
        raise UserError(f"metrics.{name} gave {value} for {where}, which is outside its range")
    return value


def true_surface(store: ObjectStore, item: Item, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stored points and normals, in a pose."""
    points, normals = (store.read("sdf", item, f"surface_{name}") for name in ("points", "normals"))
    return points.astype("f4") @ pose.T, normals.astype("f4") @ pose.T
