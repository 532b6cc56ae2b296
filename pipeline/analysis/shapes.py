"""One predicted shape against the stored truth, by a study's protocol."""

from typing import Any

import numpy as np

from pipeline.geometry.scores import score_prediction
from pipeline.seeding import generator
from pipeline.settings.scoring import ScoringSettings
from pipeline.store.objects import Item, ObjectStore


def score_shape(
    store: ObjectStore,
    scoring: ScoringSettings,
    final: bool,
    item: Item,
    pose: np.ndarray,
    shape: Any,
) -> dict[str, float]:
    """`shape` is a mesh or (N, 3) points. `pose` takes the stored object into the shape's frame."""
    points, normals = (
        store.read("sdf", item, name).astype("f4") @ pose.T
        for name in ("surface_points", "surface_normals")
    )
    return score_prediction(
        shape,
        points,
        normals,
        generator("score", *item),
        samples=scoring.samples,
        thresholds=scoring.thresholds,
        scaling=scoring.scaling,
        full=final or scoring.chamfer == "always",
    )
