"""What the page plots of the runs: their curves, and their scores by exposure and class."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd

from pipeline.analysis.transfer import Classes, ScoreMatrix
from pipeline.experiments.figures import ContextKind, Curve, Figure
from pipeline.experiments.metrics import metric_named
from pipeline.experiments.runs import Run
from pipeline.report.browser.outcomes import outcome
from pipeline.report.context import level
from pipeline.report.curves import averaged
from pipeline.report.page import over_seeds, spaced
from pipeline.report.results import Results

POINTS = 120
"""Exposures of a curve or a heat map, at most."""
CELLS = 12_000
"""Of a heat map, at most. One of many classes has fewer exposures."""


def shown_metrics(figures: Sequence[Figure], results: Results) -> dict[Run, list[str]]:
    """A run's own come first. It also gets those of other figures, so that all can be overlaid."""
    own: dict[Run, list[str]] = {}
    for panel in (panel for figure in figures for panel in figure.panels):
        for curve in panel.curves:
            own.setdefault(curve.run, []).append(panel.metric)
    others = [name for names in own.values() for name in names]
    others += [results.settings.scoring.headline, "empty"]
    return {
        run: [name for name in dict.fromkeys(names + others) if name in results.metrics(run)]
        for run, names in own.items()
    }


def run_data(run: Run, metrics: Sequence[str], results: Results) -> dict[str, Any]:
    scores = {metric: results.seeds(run, metric) for metric in metrics}
    return {
        "batch": run.schedule.kind == "batch",
        "last": len(scores[metrics[0]][0].exposures),
        "main": metrics[0],
        "metrics": {
            metric: {
                "outcome": metric != "empty" and outcome(Curve(run.name, run), metric, results),
                "curves": _curves(run, seeds, results),
                "maps": [_heat_map(matrix) for matrix in seeds],
            }
            for metric, seeds in scores.items()
        },
    }


def scales(runs: Mapping[Run, Sequence[str]], results: Results) -> dict[str, dict[str, Any]]:
    """Each metric's label, and the ends of the one colour scale that all of its heat maps share."""
    ends: dict[str, list[float]] = {}
    for run, metrics in runs.items():
        for metric in metrics:
            values = pd.concat(seed.values for seed in results.seeds(run, metric)).iloc[:, 1:]
            ends.setdefault(metric, []).extend([values.min(axis=None), values.max(axis=None)])
    found = {}
    for name, values in ends.items():
        known, span = metric_named(name, results.settings.metrics), pd.Series(values)
        found[name] = {"label": known.label, "better": known.better, "least": known.low}
        found[name] |= {"low": known.low if math.isfinite(known.low) else span.min()}
        found[name] |= {"high": span.max()}
    return found


def _curves(run: Run, seeds: Sequence[ScoreMatrix], results: Results) -> dict[str, Any]:
    metric, curves = seeds[0].metric.name, dict[str, Any]()
    tables = {kind: results.context(run, kind) for kind in get_args(ContextKind)}
    tables = {kind: table for kind, table in tables.items() if metric in table}
    over: Classes
    for over in ("seen", "future", "held-out"):
        mean, spread = over_seeds([matrix.curve(over) for matrix in seeds])
        known = np.flatnonzero(~np.isnan(mean))
        if known.any():
            known = known[spaced(len(known), POINTS)]
            levels = {kind: level(table[metric], seeds, over) for kind, table in tables.items()}
            curves[over] = {
                "classes": averaged(over, [run]),
                "exposures": known,
                "mean": mean[known].tolist(),
                "spread": spread[known].tolist(),
                "levels": {kind: at[known].tolist() for kind, at in levels.items()},
            }
    return curves


def _heat_map(matrix: ScoreMatrix) -> dict[str, Any]:
    """Classes in the order in which they were taught, and the held-out ones last."""
    values = matrix.values.dropna(axis=1, how="all")
    values = values.iloc[:, spaced(values.shape[1], min(POINTS, max(2, CELLS // len(values))))]
    changes = matrix.backward_transfer()
    return {
        "exposures": values.columns.tolist(),
        "rows": [
            {
                "name": name,
                "taught": matrix.taught.get(name),
                "change": changes[name],
                "scores": values.loc[name].round(3).tolist(),
            }
            for name in sorted(values.index, key=lambda name: matrix.taught.get(name, math.inf))
        ],
    }
