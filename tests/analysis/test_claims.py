"""Verdicts on made-up scores whose truth is known."""

import numpy as np
import pytest

from pipeline.analysis.claims import examine
from pipeline.experiments.claims import COMPETITIVE, NO_FORGETTING, POSITIVE, SAME_ORDER


@pytest.fixture
def run(matrix):
    def make(table, seeds=(-0.001, 0, 0.001), exposures="abc", **options):
        """Rows are exposures, columns classes. A seed's number is added to its last row."""
        values = np.repeat(np.array(table, float).T[:, None], 5, axis=1)
        last = np.arange(len(table)) == len(exposures)
        classes = (dict(zip("abcd", values + shift * last, strict=True)) for shift in seeds)
        return [matrix(exposures, **options, **scores) for scores in classes]

    return make


@pytest.fixture
def learner(run):
    def make(learned=0.5, lost=0.0, foreseen=0.0, **options):
        end = learned - lost
        middle = [learned, foreseen, 0, 0.1], [0, learned, foreseen, 0]
        return run([[0, 0, 0, 0], *middle, [end] * 3 + [0.3]], **options)

    return make


@pytest.mark.parametrize(
    ("lost", "verdict"),
    [(-0.1, "supported"), (0.04, "supported"), (0.05, "inconclusive"), (0.06, "contradicted")],
)
def test_a_tenth_of_what_was_learned_may_be_lost(learner, lost, verdict):
    found = examine("bwt", NO_FORGETTING, [learner(lost=lost)])
    assert (found.value, found.verdict) == (pytest.approx(-lost), verdict)
    assert found.bound == pytest.approx(-0.05 + lost / 30)  # c is taught last, and scores `end`


@pytest.mark.parametrize("score", [0, 0.6])
def test_a_learner_that_never_learned_is_neither_unforgetting_nor_competitive(run, score):
    idle = run(np.full((4, 4), score))
    assert examine("bwt", NO_FORGETTING, [idle]).cause == "learned too little"
    found = examine("lead", COMPETITIVE, [idle, idle])
    assert (found.verdict, found.cause) == ("inconclusive", "learned too little")


def test_one_seed_only_leans_and_seeds_that_disagree_settle_nothing(learner):
    alone = examine("bwt", NO_FORGETTING, [learner(lost=0.4, seeds=[0])])
    assert (alone.verdict, alone.cause) == ("inconclusive", "leans contradicted")
    varied = examine("bwt", POSITIVE, [learner(lost=-0.1, seeds=[-0.09, 0, 0.09])])
    assert (varied.verdict, varied.cause) == ("inconclusive", "undecided")


@pytest.mark.parametrize("statistic", ["bwt", "held-out-gain", "stability"])
def test_one_exposure_shows_no_change_over_time(run, statistic):
    batch = run([[0] * 4, [0.5] * 4], exposures=["abc"])
    assert examine(statistic, POSITIVE, [batch], [[]]).cause == "undefined"


def test_held_out_classes_gain_from_the_first_exposure_not_from_the_untrained_model(learner):
    found = examine("held-out-gain", POSITIVE, [learner()])
    assert (found.value, found.verdict) == (pytest.approx(0.2), "supported")


@pytest.mark.parametrize(("best", "verdict"), [(0.51, "supported"), (0.53, "contradicted")])
def test_competitive_means_within_two_points_of_the_best_rival(learner, best, verdict):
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
def test_four_tasks_must_be_in_perfect_order(learner, statistic, shifts, tau, verdict):
    table2 = [(0.003, 0.836), (0.123, 0.105), (0.136, 0.094), (0.220, 0.090)]
    runs = [learner(lost=lost, foreseen=foreseen) for lost, foreseen in table2]
    found = examine(statistic, SAME_ORDER, runs, [[{"shift": shift}] * 3 for shift in shifts])
    assert (found.value, found.verdict) == (pytest.approx(tau), verdict)


@pytest.mark.parametrize(
    ("fall", "lost", "value"),
    [(0.1, 0.05, 0.15), (-0.1, -0.1, 0.3), (0.4, 0, -0.1), (0.2, 0.2, -0.1)],
)
def test_features_are_stable_if_they_lose_less_than_the_head_in_every_run(
    learner, fall, lost, value
):
    drifts = [[{"masked_fall": f, "features_lost": n}] * 3 for f, n in ((0, 0), (fall, lost))]
    found = examine("stability", POSITIVE, [learner(0.9, lost=0.6), learner(0.9, lost=0.3)], drifts)
    assert found.value == pytest.approx(value)
    assert found.verdict == ("supported" if value > 0 else "contradicted")


def test_what_a_mean_would_score_was_not_learned(learner):
    """Of 0.5, a mean gives 0.46. To lose the other 0.04 is to lose everything."""
    assert examine("bwt", NO_FORGETTING, [learner(lost=0.04, blind=0.46)]).verdict == "contradicted"
    assert examine("bwt", NO_FORGETTING, [learner(blind=0.5)]).cause == "learned too little"


def test_only_the_leader_must_have_learned(run, learner):
    idle = run(np.zeros((4, 4)))
    assert examine("lead", POSITIVE, [learner(), idle]).verdict == "supported"
    assert examine("lead", POSITIVE, [idle, learner()]).verdict == "contradicted"
    assert examine("lead", POSITIVE, [idle, learner(blind=0.5)]).cause == "learned too little"


@pytest.mark.parametrize("exposures", [[0], [1], [3], [0, 1, 2, 3]])
def test_one_item_without_a_score_changes_no_verdict(learner, exposures):
    seeds = learner(lost=0.4)
    seeds[0].values.iloc[2, exposures] = np.nan
    found = examine("bwt", NO_FORGETTING, [seeds])
    assert (found.value, found.verdict) == (pytest.approx(-0.4), "contradicted")


def test_a_distance_that_rises_is_forgetting(run):
    def chamfer(end):
        table = [[3] * 4, [0.1, 3, 3, 3], [0.1, 0.1, 3, 3], [end, end, 0.1, 3]]
        return examine("bwt", NO_FORGETTING, [run(table, metric="chamfer", blind=0.3)]).verdict

    assert (chamfer(0.11), chamfer(0.2)) == ("supported", "contradicted")
