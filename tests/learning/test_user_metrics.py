import math

import numpy as np
import pytest
import torch

from pipeline.analysis.shapes import user_score
from pipeline.errors import UserError
from pipeline.learning.user_metrics import user_scores
from pipeline.settings.scoring import UserMetric
from pipeline.store.objects import Item

ITEM = Item("chair", "x")


@pytest.fixture(autouse=True)
def functions(monkeypatch):
    known = {
        "mine:error": lambda prediction, truth, mask: abs(prediction - truth)[mask].sum(),
        "mine:missed": lambda prediction, truth, mask: (truth & ~prediction).sum(),
        "mine:same": lambda value: value,
    }
    monkeypatch.setattr("pipeline.analysis.shapes.resolve", known.get)


def test_a_metric_of_maps_gets_pictures_and_the_true_mask():
    mask = torch.tensor([[[[1.0, 1], [0, 0]]], [[[1, 1], [1, 0]]]])
    batch = {"items": [ITEM] * 2, "input": None, "silhouette": mask, "depth": mask / 2}
    batch["normals"] = mask.expand(-1, 3, -1, -1)
    logits = torch.tensor([[[[3.0, -0.1], [2, 2]]]] * 2)
    predicted = {"depth": mask * 0 + 1, "normals": batch["normals"] * 0, "silhouette": logits}
    own = {name: UserMetric(function="mine:error", of=name) for name in ("depth", "normals")}
    own["missed"] = UserMetric(function="mine:missed", of="silhouette")
    scores = user_scores(None, lambda inputs: predicted, batch, [], own)
    np.testing.assert_equal(scores, {"depth": [1, 1.5], "normals": [6, 9], "missed": [1, 1]})


@pytest.mark.parametrize(
    ("value", "message"),
    [(None, "one number"), (np.zeros(2), "one number"), (-1, "chair x"), (math.inf, "its range")],
)
def test_a_wrong_result_names_its_metric(value, message):
    with pytest.raises(UserError, match=f"metrics.mine .*{message}"):
        user_score("mine", UserMetric(function="mine:same", range=(0, None)), ITEM, value)


@pytest.mark.parametrize(
    ("better", "limits", "worst"),
    [
        ("lower", (0, 3), 3),
        ("higher", (0, 3), 0),
        ("lower", (0, None), math.nan),
        (None, (0, 3), math.nan),
    ],
)
def test_an_empty_shape_scores_the_worse_end_of_the_range(better, limits, worst):
    np.testing.assert_equal(UserMetric(function="a:b", better=better, range=limits).worst, worst)
