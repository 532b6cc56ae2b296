"""Scores over exposures."""

import math
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pipeline.analysis.transfer import class_mean
from pipeline.experiments.figures import NO_LEARNING, Curve, Figure, Panel
from pipeline.experiments.metrics import Metric, metric_named
from pipeline.experiments.runs import Run
from pipeline.report.context import level, no_learning
from pipeline.report.page import COLOURS, MARKERS, over_seeds, page, signed, write_numbers
from pipeline.report.results import Results

CLASSES = {
    "seen": "seen classes",
    "future": "classes not yet seen",
    "held-out": "held-out classes",
    "seen domains": "seen domains",
    "future domains": "domains not yet seen",
}
COLUMNS = "panel curve run metric classes exposure mean std bwt"
INPUTS = {"2.5d": "2.5D", "rgb": "RGB", "points": "points"}
DASHES = "--", "-.", ":"
Row = tuple[Any, ...]


def learning_curves(figure: Figure, results: Results, stem: Path) -> None:
    count = len(figure.panels)
    legend_rows = max(len(panel.curves) for panel in figure.panels)
    across = 2 if count == 4 else min(count, 3)
    down = math.ceil(count / across)
    width, height = (7.2, 3.7) if count == 1 else (3.7 * across, 3.7 + 0.17 * legend_rows)
    rows = []
    with page(stem, figure.title, results.provenance(figure), width, height * down) as sheet:
        alike = len({panel.metric for panel in figure.panels}) == 1
        grid = sheet.subplots(down, across, squeeze=False, sharey=alike).ravel()
        for spare in grid[count:]:
            spare.remove()
        for axes, panel in zip(grid, figure.panels, strict=False):
            rows += draw_panel(axes, panel, results) + draw_no_learning(axes, panel, results)
        for axes, panel in zip(grid, figure.panels, strict=False):
            metric = metric_named(panel.metric, results.settings.metrics)
            fit_range(axes, metric)
            legend(axes, panel, metric, beside=count == 1)
    write_numbers(stem, COLUMNS, rows)


def draw_panel(axes: Axes, panel: Panel, results: Results) -> list[Row]:
    """Draw each curve, with its BWT in its label, and return the numbers."""
    scores = [results.seeds(curve.run, panel.metric) for curve in panel.curves]
    last, rows = max(len(seeds[0].exposures) for seeds in scores), []
    for index, (curve, seeds) in enumerate(zip(panel.curves, scores, strict=True)):
        mean, spread = over_seeds([matrix.curve(panel.over) for matrix in seeds])
        bwt = float(over_seeds([class_mean(m.backward_transfer()) for m in seeds])[0])
        places = np.arange(len(mean))
        if curve.run.schedule.kind == "batch":
            places[-1] = last  # beside the runs that have by then seen as much
            draw_batch(axes, last, mean[-1], spread[-1], curve.label, _twin(panel, index))
        else:
            shows_bwt = panel.over == "seen" and not np.isnan(bwt)
            label = f"{curve.label} ({signed(bwt)})" if shows_bwt else curve.label
            draw_curve(axes, mean, spread, label, _rank(panel, index))
        names = panel.title, curve.label, curve.run.name, panel.metric, panel.over
        known = np.flatnonzero(~np.isnan(mean))
        rows += [(*names, places[n], mean[n], spread[n], bwt) for n in known]
    metric, runs = scores[0][0].metric, [curve.run for curve in panel.curves]
    direction = ", lower is better" if metric.better == "lower" else ""
    label_axes(axes, panel.title, f"{metric.label}{direction}\n{averaged(panel.over, runs)}")
    orders = {matrix.exposures for seeds in scores for matrix in seeds}
    if all(run.schedule.domains for run in runs) and len(orders) == 1:
        name_domains(axes, orders.pop())
    return rows


def draw_no_learning(axes: Axes, panel: Panel, results: Results) -> list[Row]:
    """A dashed line for each input and schedule that has such a score, and its numbers."""
    lines: dict[tuple[object, object], tuple[Curve, str, np.ndarray]] = {}
    for curve in sorted(panel.curves, key=lambda curve: curve.run.schedule.kind == "batch"):
        run = curve.run
        problem = run.input, getattr(run.recipe, "cloud", 0)
        has_line = any(key[0] == problem for key in lines)
        baseline = no_learning(run, panel.metric, results)
        if baseline and not (has_line and run.schedule.kind == "batch"):
            means = level(baseline.scores, results.seeds(run, panel.metric), panel.over)
            lines.setdefault((problem, run.schedule), (curve, NO_LEARNING[baseline.kind], means))
    last, rows = int(axes.dataLim.x1), list[Row]()
    for style, (curve, name, means) in zip(cycle(DASHES), lines.values()):
        is_mixed = any(other.run.input != curve.run.input for other in panel.curves)
        whose = curve.label if len(lines) > 1 else INPUTS[curve.run.input] * is_mixed
        label = f"No learning: {name}" + f" ({whose})" * bool(whose)
        places = np.flatnonzero(~np.isnan(means))
        means, marker = means[places], "_" if len(places) == 1 else ""
        places = np.array([last]) if curve.run.schedule.kind == "batch" else places
        axes.plot(places, means, color="black", lw=1.1, ls=style, marker=marker, ms=24, label=label)
        names = panel.title, label, "", panel.metric, panel.over
        rows += [(*names, n, mean, np.nan, np.nan) for n, mean in zip(places, means, strict=False)]
    return rows


def name_domains(axes: Axes, exposures: Sequence[Sequence[str]]) -> None:
    """Under each exposure that is drawn, if they are few enough to read."""
    names = ["untrained", *(", ".join(domains) for domains in exposures)]
    drawn = [n for n in range(len(names)) if axes.dataLim.x0 <= n <= axes.dataLim.x1]
    if len(drawn) <= 6:
        lines = [
            "\n".join([str(n), *wrap(names[n], 12, max_lines=2, placeholder="…")]) for n in drawn
        ]
        axes.set_xticks(drawn, lines, fontsize=7)


def averaged(over: str, runs: Sequence[Run]) -> str:
    """What the curves of these runs are means over, in words."""
    kinds = (f"{over} domains" if run.schedule.domains else over for run in runs)
    return " or ".join(CLASSES[kind] for kind in dict.fromkeys(kinds))


def draw_curve(axes: Axes, mean: np.ndarray, spread: np.ndarray, label: str, style: int) -> None:
    """Values at exposure 0, 1, ..., with a band of one standard deviation over seeds.

    The line is dotted if it passes over exposures that have no value.
    """
    exposures, (turn, place) = np.flatnonzero(~np.isnan(mean)), divmod(style, len(COLOURS))
    mean, spread, colour = mean[exposures], spread[exposures], COLOURS[place]
    marker = MARKERS[(place + turn) % len(MARKERS)] if len(mean) <= 21 else ""
    line = ":" if (np.diff(exposures) > 1).any() else "-." if turn else "-"
    axes.plot(exposures, mean, line, color=colour, marker=marker, label=label, clip_on=False)
    axes.fill_between(exposures, mean - spread, mean + spread, color=colour, alpha=0.15, lw=0)


def draw_batch(axes: Axes, at: int, mean: float, spread: float, label: str, style: int) -> None:
    colour = COLOURS[style % len(COLOURS)]
    axes.vlines(at, mean - spread, mean + spread, color=colour, linewidth=1)
    axes.plot(at, mean, "*", ms=12, color=colour, mec="black", mew=0.6, label=label, clip_on=False)


def label_axes(axes: Axes, title: str, quantity: str) -> None:
    axes.set(title=title, xlabel="Exposure", ylabel=quantity)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def fit_range(axes: Axes, metric: Metric) -> None:
    """From the metric's least value if it has one, or the axis would magnify small changes."""
    if math.isfinite(metric.low):
        highest = max(other.dataLim.y1 for other in axes.get_shared_y_axes().get_siblings(axes))
        least = 0.05 * (metric.high - metric.low) if math.isfinite(metric.high) else 0
        height = max(least, 1.12 * (highest - metric.low)) or 1
        axes.set_ylim(metric.low, min(metric.high, metric.low + height))


def legend(axes: Axes, panel: Panel, metric: Metric, *, beside: bool) -> None:
    labels = [str(line.get_label()) for line in axes.lines]  # given, or "_name" would be dropped
    has_bwt = labels[: len(panel.curves)] != [curve.label for curve in panel.curves]
    domains = any(curve.run.schedule.domains for curve in panel.curves)  # are named on the axis
    place = (
        ("center left", (1.02, 0.5)) if beside else ("upper center", (0.5, -0.2 - 0.1 * domains))
    )
    sign = "\n(negative is a gain)" if metric.better == "lower" else ""
    title = f"Backward transfer in brackets{sign}" if has_bwt else None
    axes.legend(
        axes.lines, labels, loc=place[0], bbox_to_anchor=place[1], title=title, title_fontsize=7.5
    )  # type: ignore[call-overload]


def _rank(panel: Panel, index: int) -> int:
    return sum(curve.run.schedule.kind != "batch" for curve in panel.curves[:index])


def _twin(panel: Panel, index: int) -> int:
    """A batch run takes the colour of the continual run that differs from it only in schedule."""

    def kind(position: int) -> Sequence[object]:
        run = panel.curves[position].run
        return run.task, run.input, run.outputs, run.frame, run.method

    twins = [other for other in range(index) if kind(other) == kind(index)]
    return _rank(panel, twins[0]) if twins else -1
