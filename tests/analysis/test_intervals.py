import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pipeline.analysis.intervals import over_items, over_seeds


def items(**classes):
    rows = {(name, str(n)): v for name, values in classes.items() for n, v in enumerate(values)}
    return pd.Series(rows, dtype=float).rename_axis(["class", "id"])


@pytest.mark.parametrize("values", [[0.1, 0.2, 0.6], [3, 1, 4, 1, 5, 9, 2, 6]])
def test_the_interval_over_seeds_is_students(values):
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert over_seeds(values).interval == pytest.approx((low, high), abs=0.05 * (high - low))


def test_classes_weigh_alike_and_then_seeds():
    seeds = [items(a=[0, 0, 0.3], b=[0.5]), items(a=[0.9, 0.9, 0.9])]
    assert over_items(seeds).value == pytest.approx((0.3 + 0.9) / 2)


def test_items_vary_within_their_class_by_the_standard_error():
    # Each class's mean has variance s² / n: 0.02 / 2 and 0.09 / 3.
    estimate = over_items([items(a=[0.1, 0.3], b=[10.0, 10.3, 10.6])])
    assert estimate.draws.std() == pytest.approx(np.sqrt(0.01 + 0.03) / 2, rel=0.05)


def test_classes_of_one_item_do_not_pass_for_certain():
    estimate = over_items([items(a=[0], b=[0.3], c=[0.6])])
    assert estimate.draws.std() == pytest.approx(np.sqrt(0.09 / 3), rel=0.05)


def test_a_difference_is_paired_by_seed_and_by_item():
    scores = np.random.default_rng(0).random((3, 20))
    better, worse = (over_items([items(a=row) for row in s]) for s in (scores + 0.01, scores))
    assert np.ptp(worse.interval) > 0.1
    assert (better - worse).interval == pytest.approx((0.01, 0.01))


def test_an_item_without_a_score_does_not_undo_the_pairing():
    scores = np.random.default_rng(0).random(200)
    whole, gap = over_items([items(a=scores)]), over_items([items(a=[np.nan, *scores[1:]])])
    assert gap.value == pytest.approx(scores[1:].mean())
    assert np.ptp((whole - gap).interval) < 0.15 * np.ptp(whole.interval)


@pytest.mark.parametrize(("seed_spread", "item_spread"), [(1, 0.1), (0.01, 1), (0.3, 1)])
def test_three_seeds_and_four_items_a_class_cover_the_truth(seed_spread, item_spread):
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        scores = rng.normal(0, seed_spread, (3, 1, 1)) + rng.normal(0, item_spread, (4, 4))
        seeds = [items(**dict(zip("abcd", seed, strict=True))) for seed in scores]
        low, high = over_items(seeds).interval
        covered.append(low < 0 < high)
    assert 0.9 <= np.mean(covered) < 1
