"""Leads over no learning, and runs that differ in their seeds or in what was scored."""

import numpy as np
import pytest

from pipeline.analysis.claims import examine
from pipeline.analysis.comparison import Entry, compare
from pipeline.analysis.no_learning import Baseline, Lead, lead_over
from pipeline.analysis.transfer import class_mean
from pipeline.experiments.claims import NO_FORGETTING, POSITIVE
from pipeline.experiments.runs import Run
from pipeline.experiments.schedules import Schedule

ITEMS = np.linspace(0.1, 0.8, 6)
"""They differ far more than any lead here, so only a paired interval can find it."""


@pytest.fixture
def run(matrix):
    def make(leads, metric="iou"):
        finals = (np.transpose([0 * ITEMS, ITEMS, ITEMS + lead]) for lead in leads)
        return [matrix("ab", metric, a=scores, b=scores, c=1 + scores) for scores in finals]

    return make


@pytest.mark.parametrize(
    ("leads", "metric", "answer"),
    [
        ([0.019, 0.02, 0.021], "iou", "yes"),
        ([0.019, 0.02, 0.021], "chamfer", "no"),
        ([-0.019, -0.02, -0.021], "iou", "no"),
        ([0, 0.02, 0.04], "iou", "undecided"),
        ([0.02], "iou", "leans yes"),
    ],
)
def test_a_lead_is_paired_by_item_and_counts_only_seen_classes(run, leads, metric, answer):
    seeds = run(leads, metric)
    found = lead_over(Baseline("visible", seeds[0].values[1]), seeds)
    assert (found.no_learning_score, found.lead) == pytest.approx((0.45, np.mean(leads)))
    assert found.beats_no_learning == answer


def test_no_baseline_gives_no_answer(run):
    seeds = run([0.1])
    assert lead_over(None, seeds) == Lead()
    assert lead_over(Baseline("visible", seeds[0].values[1] * np.nan), seeds) == Lead()


def test_a_table_gives_each_run_its_own_seeds_and_a_difference_the_shared_ones(run):
    declared = Run("a", "view-field", None, Schedule("single"))
    table = compare([Entry("A", declared, run([0, 0.03, 0.06])), Entry("B", declared, run([0.1]))])
    assert list(table["seeds"]) == [3, 1]
    assert list(table["final"]) == pytest.approx([0.48, 0.55])
    assert table["final_difference"][1] == pytest.approx(0.1)


def test_a_rival_with_one_seed_lets_a_claim_only_lean(run):
    leader, rival = run([0.099, 0.1, 0.101]), run([0])
    found = examine("lead", POSITIVE, [leader, rival])
    assert (found.cause, found.seeds) == ("leans supported", 1)
    assert found.value == pytest.approx(0.099)  # of the one seed that both have
    assert examine("bwt", POSITIVE, [leader]).seeds == 3


@pytest.mark.parametrize("metric", ["iou", "accuracy"])
def test_scoring_only_when_taught_and_at_the_end_keeps_bwt_and_invents_no_curve(matrix, metric):
    def seed(shift):
        a, b = [0, 0.9, np.nan, 0.5 + shift], [0, np.nan, 0.8, 0.6]
        return matrix("abc", metric, a=[a] * 2, b=[b] * 2, c=[[0, np.nan, np.nan, 0.7]] * 2)

    sparse = seed(0)
    np.testing.assert_allclose(sparse.curve(), [np.nan, 0.9, np.nan, 0.6])
    assert class_mean(sparse.backward_transfer()) == pytest.approx(-0.3)
    assert np.isnan([class_mean(sparse.average()), class_mean(sparse.forgetting())]).all()
    assert (
        examine("bwt", NO_FORGETTING, [[seed(-0.01), seed(0), seed(0.01)]]).verdict
        == "contradicted"
    )
