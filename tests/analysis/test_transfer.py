"""Each statistic against matrices that are worked by hand."""

from math import nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.analysis.table import SUMMARY
from pipeline.analysis.transfer import class_mean

SCORES = {
    "a": [0.05, 0.50, 0.55, 0.45],
    "b": [0.10, 0.20, 0.60, 0.70],
    "c": [0.00, 0.10, 0.30, 0.80],
    "d": [0.01, 0.11, 0.21, 0.31],
}


def summary(matrix):
    return {name: class_mean(measure(matrix)) for name, measure in SUMMARY.items()}


def by_hand(final, bwt, fwt, average, forgetting):
    numbers = {"final": final, "bwt": bwt, "fwt": fwt, "average": average, "forgetting": forgetting}
    return pytest.approx(numbers, nan_ok=True)


def test_one_class_at_a_time_with_one_held_out(matrix):
    assert summary(matrix(["a", "b", "c"], **SCORES)) == by_hand(
        final=(0.45 + 0.70 + 0.80) / 3,
        bwt=((0.45 - 0.50) + (0.70 - 0.60)) / 2,
        fwt=((0.20 - 0.10) + (0.30 - 0.00)) / 2,
        average=(0.50 + (0.55 + 0.60) / 2 + 0.65) / 3,
        forgetting=((0.55 - 0.45) + (0.60 - 0.70)) / 2,
    )


def test_curves(matrix):
    scores = matrix(["a", "b", "c"], **SCORES)
    np.testing.assert_allclose(scores.curve("seen"), [nan, 0.5, 0.575, 0.65])
    np.testing.assert_allclose(scores.curve("future"), [0.05, 0.15, 0.3, nan])
    np.testing.assert_allclose(scores.curve("held-out"), SCORES["d"])
    np.testing.assert_allclose(scores.curve("all"), [0.04, 0.2275, 0.415, 0.565])


def test_uneven_exposures_weigh_classes_alike(matrix):
    assert summary(matrix(["ab", "c", "d"], **SCORES)) == by_hand(
        final=0.565,
        bwt=(-0.05 + 0.50 + 0.50) / 3,
        fwt=(0.10 + 0.20) / 2,
        average=(0.70 / 2 + 1.45 / 3 + 0.565) / 3,
        forgetting=(0.10 - 0.10 - 0.50) / 3,
    )


def test_a_class_that_returns_counts_from_its_first_exposure(matrix):
    assert summary(matrix(["a", "ab", "cb"], **SCORES)) == summary(
        matrix(["a", "b", "c"], **SCORES)
    )


def test_in_a_stream_a_class_is_taught_when_its_turn_ends(matrix):
    """What b gains as the rest of it arrives is no backward transfer."""
    stream = matrix(
        ["a", "ab", "bc", "c"],
        turn_ends={"a": 2, "b": 3, "c": 4},
        a=[0.0, 0.5, 0.7, 0.6, 0.4],
        b=[0.0, 0.1, 0.3, 0.8, 0.7],
        c=[0.1, 0.1, 0.3, 0.4, 0.9],
    )
    assert summary(stream) == by_hand(
        final=2 / 3,
        bwt=(-0.3 - 0.1) / 2,
        fwt=(0.1 + 0.2) / 2,
        average=(0.5 + 0.5 + 0.6 + 2 / 3) / 4,
        forgetting=(0.3 + 0.1) / 2,
    )


def test_domains_stand_where_classes_do(matrix):
    scores = matrix([["front"], ["noisy"]], front=[0, 0.8, 0.5], noisy=[0.1, 0.4, 0.7])
    assert summary(scores) == by_hand(0.6, -0.3, 0.3, 0.7, 0.3)


def test_a_score_before_a_class_appears_is_not_its_best(matrix):
    scores = matrix(["a", "b", "c"], b=[0.9, 0.8, 0.5, 0.4])
    assert summary(scores)["forgetting"] == pytest.approx(0.1)


def test_forgetting_follows_the_direction_and_transfer_the_metrics_own_sign(matrix):
    distances = matrix(["a", "b", "c"], "chamfer", a=[3, 0.2, 0.1, 0.5], b=[3, 1, 0.3, 0.4])
    found = summary(distances)
    assert (found["forgetting"], found["bwt"], found["fwt"]) == pytest.approx((0.25, 0.2, -2))
    assert np.isnan(summary(matrix(["a", "b", "c"], "unheard-of", **SCORES))["forgetting"])


def test_the_best_exposure_is_a_classs_and_not_each_items(matrix):
    noisy = matrix(["a", "b", "c"], a=[[0, 1, 0, 0.5], [0, 0, 1, 0.5]])
    assert summary(noisy)["forgetting"] == 0


def test_what_is_undefined_is_nan(matrix):
    assert summary(matrix(["ab"], a=[0.1, 0.6], b=[nan, 0.2])) == by_hand(0.4, nan, nan, 0.4, nan)
    only_final = matrix(["a", "b"], a=[nan, nan, 0.2], b=[nan, nan, 0.4])
    assert summary(only_final) == by_hand(0.3, nan, nan, nan, nan)
    classifier = matrix(["a", "b"], a=[0.5, 1, 0.2], b=[0.5, nan, 0.8])
    assert summary(classifier) == by_hand(0.5, -0.8, nan, 0.75, 0.8)


def test_a_class_or_an_item_without_scores_is_left_out(matrix):
    whole = summary(matrix(["a", "b", "c"], a=SCORES["a"], c=SCORES["c"]))
    gaps = matrix(["a", "b", "c"], a=[SCORES["a"], [nan] * 4], b=[nan] * 4, c=SCORES["c"])
    assert summary(gaps) == pytest.approx(whole)
    assert whole["average"] == pytest.approx((0.5 + 0.55 + 0.625) / 3)


@given(
    st.lists(st.text("abcd", min_size=1, max_size=3), min_size=1, max_size=5), st.integers(0, 99)
)
def test_items_give_what_their_class_means_do(matrix, exposures, seed):
    rng = np.random.default_rng(seed)
    items = {name: rng.random((rng.integers(1, 4), len(exposures) + 1)) for name in "abcd"}
    means = matrix(exposures, **{name: rows.mean(0) for name, rows in items.items()})
    assert summary(matrix(exposures, **items)) == pytest.approx(summary(means), nan_ok=True)
    assert summary(means)["average"] == pytest.approx(means.curve()[1:].mean())
