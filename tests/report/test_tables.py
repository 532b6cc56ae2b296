"""claims.csv, context.csv and a figure's numbers, on shapes whose scores are known."""

import pandas as pd
import pytest

from pipeline.corpus.splits import split_by_id
from pipeline.store.analyses import read_analysis


def headline(path):
    return pd.read_csv(path).query("metric == 'fscore@1'")


def scores(results, kind):
    (path,) = results.glob(f"cache/analyses/{kind}-*.json")
    return {row["item"][0]: row for row in read_analysis(path)}


def test_only_the_claims_of_runs_that_exist_are_measured(results, own):
    claims = pd.read_csv(results / "claims.csv", index_col="claim")
    summary = headline(results / "summary.csv").query("run == @own.run")
    measured, others = claims.loc["no-forgetting-2.5d"], claims.drop("no-forgetting-2.5d")
    assert (measured["seeds"], len(summary)) == (2, 2)
    assert measured["value"] == pytest.approx(summary["bwt"].mean(), abs=1e-5)
    visible = headline(results / "context.csv")["visible"].iloc[0]
    assert (measured["no_learning"], measured["no_learning_score"]) == ("visible", visible)
    assert measured["lead"] == pytest.approx(summary["final"].mean() - visible, abs=1e-5)
    assert measured["lead_low"] < measured["lead"] < measured["lead_high"]
    assert {*others["verdict"], *others["reason"].str[:7]} == {"inconclusive", "not run"}
    assert claims["source"].value_counts().to_dict() == {"paper": 22, "ours": 3}


def test_each_context_scores_what_these_shapes_must(results, own):
    found = {kind: scores(results, kind) for kind in ("ceiling", "retrieval", "visible")}
    ceiling, retrieval, visible = ({c: r["scores"] for c, r in f.items()} for f in found.values())
    # A coarse grid follows a ball closely, and cuts off a cube's edges. A ball has no pose.
    assert ceiling["balls"]["fscore@1"] > 0.97 > ceiling[own.cubes]["fscore@1"]
    assert ceiling[own.cubes]["fscore@5"] > 0.9
    assert retrieval["balls"]["fscore@1"] > 0.97
    assert found["retrieval"]["balls"]["nearest"][0] == "balls"
    assert {split_by_id(row["nearest"][1]) for row in found["retrieval"].values()} == {"train"}
    # The camera sees 41% of a ball, and one to three sides of a cube: F-scores of 0.58, or less.
    assert 0.45 < visible["balls"]["fscore@1"] < 0.59
    assert 0.28 < visible[own.cubes]["fscore@1"] < 0.67
    for kind, rows in found.items():
        mean = sum(row["scores"]["fscore@1"] for row in rows.values()) / 2
        assert list(headline(results / "context.csv")[kind]) == pytest.approx([mean] * 2, abs=1e-5)


def test_a_figures_numbers_hold_the_star_and_the_visible_surface_where_they_are_drawn(results):
    numbers = pd.read_csv(results / "figures/mine.csv").set_index(["curve", "exposure"])["mean"]
    assert list(numbers["Batch"].index) == [2]
    visible = headline(results / "context.csv")["visible"].iloc[0]
    assert numbers["No learning: visible surface", 2] == pytest.approx(visible, abs=1e-5)
