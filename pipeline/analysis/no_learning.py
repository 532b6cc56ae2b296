"""Whether a run ends above what its test items score without any learning."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pipeline.analysis.intervals import over_items
from pipeline.analysis.transfer import Classes, ScoreMatrix, class_mean


class Baseline(NamedTuple):
    kind: str
    """A key of `pipeline.experiments.figures.NO_LEARNING`."""
    scores: pd.Series
    """By class and id."""


class Lead(NamedTuple):
    """Columns of claims.csv and of a comparison. Without a baseline, all are empty."""

    no_learning: str = ""
    no_learning_score: float = math.nan
    lead: float = math.nan
    """The final score less the baseline's, in the metric's own units."""
    lead_low: float = math.nan
    lead_high: float = math.nan
    beats_no_learning: str = ""
    """`yes`, `no` or `undecided`. One seed gives only `leans yes` or `leans no`."""


def lead_over(
    baseline: Baseline | None, seeds: Sequence[ScoreMatrix], over: Classes = "seen"
) -> Lead:
    """Paired by test item. An item that either side has not scored is left out of both."""
    if not baseline:
        return Lead()
    differences = [seed.final(over) - baseline.scores for seed in seeds]
    estimate = over_items(differences)
    if math.isnan(estimate.value):
        return Lead()
    worst, best = (estimate * seeds[0].metric.sign).interval
    answer = "yes" if worst > 0 else "no" if best < 0 else "undecided"
    if len(seeds) == 1 and answer != "undecided":
        answer = f"leans {answer}"
    score = class_mean(baseline.scores.where(differences[0].notna()))
    return Lead(baseline.kind, score, estimate.value, *estimate.interval, answer)
