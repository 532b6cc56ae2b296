"""Each run's scores beside those that need no network: context.csv, and the lines in curves."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from pipeline.analysis.no_learning import Baseline
from pipeline.analysis.transfer import Classes, ScoreMatrix, class_mean
from pipeline.experiments.figures import NO_LEARNING, ContextKind
from pipeline.experiments.runs import Run
from pipeline.report.results import Results

RETRIEVED_BY = {"2.5d": "depth and normals", "rgb": "RGB with an oracle mask", "points": "points"}


class Context(NamedTuple):
    """A run's final score between its references, as means over classes and seeds."""

    run: str
    classes: str
    metric: str
    final: float
    ceiling: float
    retrieval: float
    empty: float
    retrieved_by: str
    visible: float
    constant: float


def contexts(runs: Sequence[Run], results: Results) -> Iterator[Context]:
    for run in runs:
        means = {kind: _class_means(results.context(run, kind)) for kind in get_args(ContextKind)}
        if all(table.empty for table in means.values()):
            continue
        by = "" if means["retrieval"].empty else RETRIEVED_BY[run.input]
        scores = {metric: results.seeds(run, metric) for metric in results.metrics(run)}
        over: Classes
        for over in ("seen", "held-out") if run.scores_held_out else ("seen",):
            finals = {name: [seed.final(over) for seed in seeds] for name, seeds in scores.items()}
            empty = _mean(finals.pop("empty")) if "empty" in finals else math.nan
            for metric, seeds in finals.items():
                classes = seeds[0].dropna().index
                levels = {
                    kind: table.loc[classes, metric].mean() if metric in table else math.nan
                    for kind, table in means.items()
                }
                yield Context(
                    run.name, over, metric, _mean(seeds), empty=empty, retrieved_by=by, **levels
                )


def no_learning(run: Run, metric: str, results: Results) -> Baseline | None:
    """The visible surface's scores or the best constant's, if the run and the metric have one."""
    tables = {kind: results.context(run, kind) for kind in NO_LEARNING}
    found = (Baseline(kind, table[metric]) for kind, table in tables.items() if metric in table)
    return next(found, None)


def level(scores: pd.Series, seeds: Sequence[ScoreMatrix], over: Classes) -> np.ndarray:
    """The mean of fixed scores, on the classes that a curve averages at each exposure."""
    means = scores.groupby(level="class").mean()
    return np.mean([seed.held_at(means).curve(over) for seed in seeds], axis=0)


def _class_means(table: pd.DataFrame) -> pd.DataFrame:
    return table.groupby(level="class").mean()


def _mean(seeds: Sequence[pd.Series]) -> float:
    return float(np.mean([class_mean(values) for values in seeds]))
