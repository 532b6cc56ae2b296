"""What the page plots of one run: its curve, and its scores by exposure and class."""

import math
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from pipeline.analysis.transfer import ScoreMatrix
from pipeline.experiments.figures import ContextKind
from pipeline.experiments.runs import Run
from pipeline.report.browser.viewer import showcase
from pipeline.report.context import level
from pipeline.report.curves import averaged
from pipeline.report.page import over_seeds, spaced
from pipeline.report.results import Results

COLUMNS = 120
"""Exposures of a heat map or a curve, at most."""


def run_data(run: Run, metrics: Sequence[str], results: Results) -> dict[str, Any]:
    exposures = spaced(len(results.seeds(run, metrics[0])[0].exposures) + 1, COLUMNS)
    return {
        "exposures": exposures,
        "metrics": [
            _metric(run, metric, exposures, results)
            for metric in dict.fromkeys([*metrics, "empty"])
            if metric in results.metrics(run)
        ],
        "objects": [] if results.context(run, "ceiling").empty else showcase(run, results),
    }


def _metric(run: Run, metric: str, exposures: list[int], results: Results) -> dict[str, Any]:
    seeds, curves = results.seeds(run, metric), []
    known = seeds[0].metric
    tables = {kind: results.context(run, kind) for kind in get_args(ContextKind)}
    for over in ("seen", "held-out"):
        mean, spread = over_seeds([matrix.curve(over)[exposures] for matrix in seeds])
        if not np.isnan(mean).all():
            levels = {k: level(t[metric], seeds, over) for k, t in tables.items() if metric in t}
            curves.append(
                {
                    "name": averaged(over, [run]),
                    "mean": _plain(mean),
                    "spread": _plain(np.nan_to_num(spread)),
                    "references": {kind: _plain(at[exposures]) for kind, at in levels.items()},
                }
            )
    return {
        "name": known.label,
        "low": known.low if math.isfinite(known.low) else None,
        "better": known.better,
        "curves": curves,
        "seeds": [_heat_map(matrix, exposures) for matrix in seeds],
    }


def _heat_map(matrix: ScoreMatrix, exposures: list[int]) -> dict[str, Any]:
    """Classes in the order in which they were taught, and the held-out ones last."""
    first = matrix.first
    order = np.argsort(first, kind="stable")
    return {
        "classes": matrix.values.index[order].tolist(),
        "taught": [int(n) if math.isfinite(n) else None for n in first[order]],
        "values": list(map(_plain, matrix.values.iloc[order, exposures].to_numpy())),
    }


def _plain(values: np.ndarray) -> list[float | None]:
    return [round(value, 3) if math.isfinite(value) else None for value in values.tolist()]
