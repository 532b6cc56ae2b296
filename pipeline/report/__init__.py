"""Figures and tables. A layout draws one declared figure, and writes the numbers behind it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pipeline.experiments.figures import Figure
from pipeline.report import classes, classifiers, comparison, curves, meshes, sides, tables
from pipeline.report.results import Results

LAYOUTS: dict[str, Callable[[Figure, Results, Path], None]] = {
    "curves": curves.learning_curves,
    "comparison": comparison.curves_and_table,
    "classes": classes.class_curves,
    "meshes": partial(meshes.gallery, rows=slice(0, 3)),
    "more-meshes": partial(meshes.gallery, rows=slice(3, 8)),
    "sides": sides.from_the_side,
    "count-table": tables.object_counts,
    "shift-table": tables.shift_and_transfer,
    "probe-table": tables.linear_probes,
    "exemplar-shift": classifiers.exemplar_shift,
    "feature-drift": classifiers.feature_drift,
}
