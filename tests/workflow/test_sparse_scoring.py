"""`scoring.every`: which cells are scored, and that they are those of the full matrix."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.analysis.moments import taught_exposures
from pipeline.analysis.table import SUMMARY
from pipeline.analysis.transfer import ScoreMatrix, class_mean
from pipeline.experiments.metrics import metric_named
from pipeline.experiments.scenarios import Scenario, StreamScenario
from pipeline.experiments.streams import Stream
from pipeline.store.costs import read_costs
from pipeline.store.scores import read_scores
from pipeline.workflow.plan.coverage import taught_and_seen

OCCNET = "occnet-vc-2.5d-single"


def words(cells):
    return cells and ["".join(sorted(names)) for names in cells.values()]


@pytest.mark.parametrize(
    ("every", "expected"),
    [
        ("last", ["", "a", "b", "c", "abcd"]),
        (2, ["", "a", "ab", "c", "abcd"]),
        (1, ["", "a", "ab", "abc", "abcd"]),
    ],
)
def test_a_class_is_scored_when_it_is_taught_and_at_each_stop(every, expected):
    assert words(taught_and_seen(Scenario(tuple(map(tuple, "abcd"))), every)) == expected


ROWS = st.lists(st.sets(st.sampled_from("abcde"), min_size=1, max_size=3), min_size=1, max_size=6)
STREAMS = st.builds(Stream, blur=st.floats(0, 0.9), exposures=st.integers(2, 8))
SCENARIOS = st.one_of(
    ROWS.map(lambda rows: Scenario(tuple(tuple(sorted(row)) for row in rows))),
    STREAMS.map(
        lambda s: StreamScenario(s, tuple(map(tuple, "abcd")), dict.fromkeys("abcd", 99), 0)
    ),
)


@settings(max_examples=60)
@given(SCENARIOS, st.sampled_from(["last", 2, 3]))
def test_a_number_from_sparse_scores_is_right_or_empty(scenario, every):
    cells, taught = taught_and_seen(scenario, every), taught_exposures(scenario)
    scores = np.random.default_rng(0).random((len(taught), len(cells)))
    values = pd.DataFrame(scores, pd.Index(taught, name="class"))
    is_scored = np.array([[name in names for names in cells.values()] for name in taught])
    full, sparse = (
        ScoreMatrix(each, scenario.exposures, taught, metric_named("iou", {}))
        for each in (values, values.where(is_scored))
    )
    for name, measure in SUMMARY.items():
        found, right = (class_mean(measure(matrix)) for matrix in (sparse, full))
        may_be_empty = name not in ("final", "bwt")
        assert found == pytest.approx(right, nan_ok=True) or (may_be_empty and np.isnan(found))
    assert ((sparse.curve() == full.curve()) | np.isnan(sparse.curve())).all()


def test_a_run_is_scored_wherever_a_figure_or_a_verdict_reads_it(boxes):
    for name in ("cubes", "dice", "eggs"):
        for split in ("train", "test"):
            boxes.add(name, split, f"{name}-{split}", len(split))
    plan = boxes.plan(scoring={"every": "last", "at_every_exposure": "occnet-*-rgb-single"})

    def counts(run):
        cells = plan.run_seed(plan.runs[run], 0).coverage
        return cells and [len(names) for names in cells.values()]

    assert counts(OCCNET) == [5, 1, 1, 1, 1, 5]
    assert counts("occnet-vc-rgb-single") is None
    assert counts("sdfnet-vc-2.5d-single") is None  # Fig. 4 follows single classes
    assert counts("classifier-single-fine-tuning") is None

    table2 = plan.run_seed(plan.runs["sdfnet-vc-rgb-core"], 0)
    assert all(name in table2.coverage[n] for n, (name,) in enumerate(table2.exposures))
    fig5 = plan.run_seed(plan.runs["sdfnet-vc-2.5d-core"], 0)
    assert set(plan.study.corpus.held_out) <= fig5.coverage[1]


def test_sparse_scores_are_those_of_the_full_matrix_and_retrain_nothing(boxes):
    plans = [boxes.plan(scoring={"every": every, "thresholds": [20]}) for every in (1, "last")]
    whole, sparse = (plan.run_seed(plan.runs[OCCNET], 0) for plan in plans)
    assert whole.all_checkpoints == sparse.all_checkpoints
    assert whole.all_scores != sparse.all_scores
    boxes.job("train", plans[0], whole, 2)
    results = []
    for plan, run_seed in zip(plans, (whole, sparse), strict=True):
        boxes.job("evaluate", plan, run_seed, 2)
        results.append(read_scores(plan.root / run_seed.scores(2))[1])

    full, few = (np.array([scores.values["fscore@20"] for scores in each]) for each in results)
    assert np.isnan(few).tolist() == [[False, False], [False, True], [False, False]]
    np.testing.assert_allclose(few[~np.isnan(few)], full[~np.isnan(few)], atol=1e-3)
    np.testing.assert_equal(results[0][1].blind, results[1][1].blind)
    assert read_costs(plans[0].root / whole.costs_file).keys() == {"1", "2"}
