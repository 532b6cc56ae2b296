"""The benchmark's figure and table: a row for each method, on each model."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pipeline.analysis.table import write_frame
from pipeline.experiments.benchmark import BENCHMARK
from pipeline.experiments.metrics import metric_named
from pipeline.report.latex import Markup, Rows, with_interval, write_table
from pipeline.report.page import COLOURS, MARKERS, page

MODELS = {"pixelsdf": "PixelSDF", "sdfnet": "SDFNet", "occnet": "OccNet"}
GROUPS = (
    {"fine-tuning": "Fine-tuning"},
    {"ewc": "EWC", "si": "SI", "mas": "MAS", "lwf": "LwF"},
    {"er": "ER", "der++": "DER++", "agem": "A-GEM", "gsmart": "GSmart", "gdumb": "GDumb"},
    {"batch": "Batch"},
)
"""The reference, the methods without a memory, those with one, and all classes at once."""
METHODS = {method: label for group in GROUPS for method, label in group.items()}
MEASURES = {
    "final": "Final score",
    "final_difference": "Gain over fine-tuning",
    "bwt": "Backward transfer",
    "forgetting": "Forgetting",
}


def write_benchmark(table: pd.DataFrame, provenance: str, stem: Path) -> None:
    """`table` has the rows and columns of the CSV file."""
    measures = {name: title for name, title in MEASURES.items() if table[name].notna().any()}
    note = f"{provenance} {_key(table)}"
    write_frame(stem.with_suffix(".csv"), table)
    _draw(table, measures, note, stem)
    _write_latex(table, measures, note, stem.with_suffix(".tex"))


def _key(table: pd.DataFrame) -> str:
    metric = metric_named(table["metric"].iloc[0], {})
    varied = "seeds and test objects" if table["seeds"].min() > 1 else "test objects alone"
    steps = table.groupby("model", sort=False)["steps"].first()
    taken = " and ".join(f"{count:,} on {MODELS[str(model)]}" for model, count in steps.items())
    sentences = [
        f"Scores are {metric.label}, from one 2.5D view. Intervals are 95%, over {varied}.",
        f"All methods take equal steps: {taken}.",
    ]
    if exemplars := table["exemplars"].max():
        sentences.append(f"A memory holds {exemplars:,} objects.")
    if table.columns.str.startswith("validation_").any():
        sentences.append("Strengths were chosen on the first seed's validation objects.")
    if table["forgetting"].isna().all():
        sentences.append("Forgetting is left out, since it needs scores at every exposure.")
    return " ".join(sentences)


def _draw(table: pd.DataFrame, measures: Mapping[str, str], note: str, stem: Path) -> None:
    places = {method: place for place, method in enumerate(table["method"].unique())}
    models = dict(list(table.groupby("model", sort=False)))
    size = 1.3 + 2 * (len(measures) + 1), 1.9 + 0.32 * len(places)
    with page(stem, BENCHMARK.title, note, *size) as sheet:
        *panels, costs = grid = sheet.subplots(1, len(measures) + 1, sharey=True)
        for number, (model, rows) in enumerate(models.items()):
            style = list(MODELS).index(str(model))
            heights = rows["method"].map(places) + 0.3 * (number - (len(models) - 1) / 2)
            for axes, name in zip(panels, measures, strict=True):
                axes.hlines(heights, rows[f"{name}_low"], rows[f"{name}_high"], COLOURS[style])
                label = MODELS[str(model)] if name == "final" else None
                axes.plot(rows[name], heights, MARKERS[style], color=COLOURS[style], label=label)
            costs.barh(heights, rows["cpu_seconds"], 0.27, color=COLOURS[style])
        visible = "No learning: the visible surface"
        panels[0].axvline(table["visible"].iloc[0], color="black", ls="--", lw=1, label=visible)
        for axes in panels[1:]:
            axes.axvline(0, color="#555555", linewidth=0.8, zorder=1)
        for axes, title in zip(grid, [*measures.values(), "CPU seconds of training"], strict=True):
            _frame(axes, title, places)
        panels[0].set_yticks(range(len(places)), [METHODS[method] for method in places])
        panels[0].set_ylim(len(places) - 0.5, -0.5)
        sheet.legend(loc="upper center", bbox_to_anchor=(0.5, 1 - 0.24 / size[1]), ncols=4)


def _frame(axes: Axes, title: str, places: Mapping[str, int]) -> None:
    """Every other group of methods is shaded."""
    axes.set_title(title, pad=6)
    axes.annotate("\n\n", (0, 1), xycoords="axes fraction", va="bottom")  # room for the legend
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", visible=False)
    axes.tick_params(axis="y", length=0)
    groups = [rows for group in GROUPS if (rows := [places[m] for m in group if m in places])]
    for rows in groups[::2]:
        axes.axhspan(min(rows) - 0.5, max(rows) + 0.5, color="#F2F2F2", linewidth=0, zorder=0)


def _write_latex(table: pd.DataFrame, measures: Mapping[str, str], note: str, path: Path) -> None:
    def line(row: Mapping[Any, Any]) -> list[object]:
        strength = (
            ""
            if math.isnan(row["strength"])
            else np.format_float_positional(row["strength"], trim="-")
        )
        cost = math.nan if math.isnan(row["cpu_seconds"]) else f"{row['cpu_seconds']:,.0f}"
        numbers = (
            with_interval(*(row[name + end] for end in ("", "_low", "_high"))) for name in measures
        )
        return [METHODS[row["method"]], strength, *numbers, cost]

    short = {"final": "Final", "final_difference": "Gain", "bwt": "BWT", "forgetting": "Forgetting"}
    headings = ["", "Strength", *(short[name] for name in measures), "CPU s"]
    blocks: list[Rows] = [[headings]]
    for model, rows in table.groupby("model", sort=False):
        title = Markup(rf"\emph{{{MODELS[str(model)]}}}")
        blocks.append([[title], *map(line, rows.to_dict("records"))])
    blocks.append([["Visible surface", "", float(table["visible"].iloc[0])]])
    alignment = (
        rf"@{{\rule[-0.9ex]{{0pt}}{{3.2ex}}}}l*{{{len(headings) - 1}}}{{@{{\enspace}}r}}@{{}}"
    )
    caption = f"{BENCHMARK.title}. {note} A gain is the paired difference from fine-tuning."
    write_table(path, caption, alignment, blocks)
