"""Verdicts on made-up scores whose truth is known."""

import numpy as np
import pytest

from pipeline.analysis.claims import examine
from pipeline.analysis.transfer import ItemScores
from pipeline.experiments.claims import COMPETITIVE, NO_FORGETTING, POSITIVE, SAME_ORDER, STABLE
from pipeline.store.objects import Item

EXPOSURES = (("a",), ("b",), ("c",))
ITEMS = [Item(name, str(n)) for name in ("a", "b", "c", "held-out") for n in range(5)]


def run(table, seeds=(-0.001, 0, 0.001), exposures=EXPOSURES):
    """Rows are exposures and columns classes. A seed's number is added to its last row."""
    values = np.repeat(np.array(table, float), 5, axis=1)
    last = np.arange(len(values))[:, None] == len(exposures)
    return [ItemScores(values + shift * last, ITEMS, exposures) for shift in seeds]


def learner(learned=0.5, lost=0.0, foreseen=0.0, **options):
    end = learned - lost
    table = [
        [0, 0, 0, 0],
        [learned, foreseen, 0, 0.1],
        [0, learned, foreseen, 0],
        [end] * 3 + [0.3],
    ]
    return run(table, **options)


@pytest.mark.parametrize(
    ("lost", "verdict"),
    [(-0.1, "supported"), (0.04, "supported"), (0.05, "inconclusive"), (0.06, "contradicted")],
)
def test_a_tenth_of_what_was_learned_may_be_lost(lost, verdict):
    found = examine("bwt", NO_FORGETTING, [learner(lost=lost)])
    assert (found.value, found.verdict) == (pytest.approx(-lost), verdict)
    assert found.bound == pytest.approx(-0.05 + lost / 30)  # c is taught last, and scores `end`


@pytest.mark.parametrize("score", [0, 0.6])
def test_a_learner_that_never_learned_is_neither_unforgetting_nor_competitive(score):
    idle = run(np.full((4, 4), score))
    assert examine("bwt", NO_FORGETTING, [idle]).cause == "learned too little"
    found = examine("lead", COMPETITIVE, [idle, idle])
    assert (found.verdict, found.cause) == ("inconclusive", "learned too little")


def test_one_seed_only_leans_and_seeds_that_disagree_settle_nothing():
    alone = examine("bwt", NO_FORGETTING, [learner(lost=0.4, seeds=[0])])
    assert (alone.verdict, alone.cause) == ("inconclusive", "leans contradicted")
    varied = examine("bwt", POSITIVE, [learner(lost=-0.1, seeds=[-0.09, 0, 0.09])])
    assert (varied.verdict, varied.cause) == ("inconclusive", "undecided")


@pytest.mark.parametrize("statistic", ["bwt", "held-out-gain", "stability"])
def test_one_exposure_shows_no_change_over_time(statistic):
    batch = run([[0] * 4, [0.5] * 4], exposures=(("a", "b", "c"),))
    assert examine(statistic, POSITIVE, [batch], [[]]).cause == "undefined"


def test_held_out_classes_gain_from_the_first_exposure_not_from_the_untrained_model():
    found = examine("held-out-gain", POSITIVE, [learner()])
    assert (found.value, found.verdict) == (pytest.approx(0.2), "supported")


@pytest.mark.parametrize(("best", "verdict"), [(0.51, "supported"), (0.53, "contradicted")])
def test_competitive_means_within_two_points_of_the_best_rival(best, verdict):
    found = examine("lead", COMPETITIVE, [learner(0.5), learner(0.2), learner(best)])
    assert (found.value, found.verdict) == (pytest.approx(0.5 - best), verdict)


@pytest.mark.parametrize(
    ("shifts", "tau", "verdict"),
    [
        ((0.075, 0.076, 0.084, 0.105), 1, "supported"),
        ((2, 1, 3, 4), 4 / 6, "inconclusive"),
        ((4, 3, 2, 1), -1, "contradicted"),
    ],
)
@pytest.mark.parametrize("statistic", ["shift-bwt", "shift-fwt"])
def test_four_tasks_must_be_in_perfect_order(statistic, shifts, tau, verdict):
    table2 = [(0.003, 0.836), (0.123, 0.105), (0.136, 0.094), (0.220, 0.090)]
    runs = [learner(lost=lost, foreseen=foreseen) for lost, foreseen in table2]
    found = examine(statistic, SAME_ORDER, runs, [[{"shift": shift}] * 3 for shift in shifts])
    assert (found.value, found.verdict) == (pytest.approx(tau), verdict)


@pytest.mark.parametrize(("refitted", "value"), [(0.7, 0.2), (0.9, 0.3), (0.4, -0.1)])
def test_features_are_stable_if_a_refitted_head_falls_less_in_every_run(refitted, value):
    drifts = [[{"refitted_head": [0, 0.8, 0, end]}] * 3 for end in (0.8, refitted)]
    found = examine("stability", STABLE, [learner(0.9, lost=0.6), learner(0.9, lost=0.3)], drifts)
    assert found.value == pytest.approx(value)
    assert found.verdict == ("supported" if value > 0 else "contradicted")


def test_views_of_one_object_count_as_one_item_and_keep_their_mean():
    views = [Item("a", id) for id in ("x/0", "y/0", "x/1")]
    objects = ItemScores(np.array([[0, 0, 0], [1, 0.2, 0.6]]), views, (("a",),)).by_object()
    scores = objects.at("end", "seen")
    assert [item.id for item in scores] == ["x", "y"]
    assert np.mean(list(scores.values())) == pytest.approx(0.6)
