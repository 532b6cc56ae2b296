import numpy as np
import pytest

from pipeline.learning.constants import best_constants, constant_scores

FRONT, SIDE = (0, 0, 1), (0.8, 0, 0.6)


def sketch(far, normal):
    """Of 10 rows of the object, `far` lie at its greatest depth, and have this normal."""
    depth, normals = np.zeros((16, 16), "f4"), np.zeros((16, 16, 3), "f2")
    depth[:10, :8], normals[:10, :8] = 2.5, FRONT
    depth[:far, :8], normals[:far, :8] = 3, normal
    return depth, normals


def test_the_best_constants_suit_most_pixels_with_classes_weighing_alike():
    best = best_constants([[sketch(4, SIDE)] * 9, [sketch(9, SIDE)], []], 16)
    assert 0.8 < float(best["depth_accuracy"]) <= 1
    assert float(best["normal_accuracy"][0] @ best["normal_accuracy"].new_tensor(SIDE)) > 0.9
    scores = constant_scores(best, sketch(3, SIDE), 16)
    assert scores == pytest.approx({"depth_accuracy": 0.3, "normal_accuracy": 0.3})


def test_a_view_without_the_object_has_no_score_and_no_say():
    nothing = np.zeros((16, 16), "f4"), np.zeros((16, 16, 3), "f2")
    best = best_constants([[nothing, sketch(9, SIDE)]], 16)
    assert constant_scores(best, sketch(9, SIDE), 16)["depth_accuracy"] == pytest.approx(0.9)
    assert np.isnan(list(constant_scores(best, nothing, 16).values())).all()
