"""The table that compares runs: as CSV, as LaTeX, and for a terminal."""

import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from pipeline.analysis.comparison import Entry, compare
from pipeline.analysis.table import write_frame
from pipeline.experiments.figures import NO_LEARNING, Curve, Figure
from pipeline.experiments.metrics import metric_named
from pipeline.report import curves
from pipeline.report.context import no_learning
from pipeline.report.latex import Markup, Rows, latex, with_interval, write_table
from pipeline.report.results import Results
from pipeline.settings.scoring import UserMetric

SHOWN = {
    "final": "Final",
    "final_difference": "Difference",
    "bwt": "BWT",
    "forgetting": "Forgetting",
    "lead": "Over no learning",
}
VERDICT = "Does not forget"
ARROWS = {"higher": r" $\uparrow$", "lower": r" $\downarrow$", None: ""}


def curves_and_table(figure: Figure, results: Results, stem: Path) -> None:
    curves.learning_curves(figure, results, stem)
    table = comparison(figure, results)
    write_frame(stem.with_name(f"{stem.name}-table.csv"), table)
    stop = "" if figure.title.endswith((".", "?", "!")) else "."
    caption = f"{figure.title}{stop} {results.provenance(figure)}"
    write_latex(stem.with_suffix(".tex"), table, caption, results.settings.metrics)


def comparison(figure: Figure, results: Results) -> pd.DataFrame:
    """Of a figure whose panels all have the same curves."""
    held_out = any(panel.over == "held-out" for panel in figure.panels)
    parts = []
    for metric in dict.fromkeys(panel.metric for panel in figure.panels):
        entries = [entry(curve, metric, results) for curve in figure.panels[0].curves]
        parts.append(compare(entries, held_out=held_out))
    return pd.concat(parts, ignore_index=True)


def entry(curve: Curve, metric: str, results: Results) -> Entry:
    run, is_unaligned = curve.run, results.lacks_alignment_for([curve.run])
    baseline = no_learning(run, metric, results)
    return Entry(curve.label, run, results.item_scores(run, metric), is_unaligned, baseline)


def write_latex(
    path: Path, table: pd.DataFrame, caption: str, plugins: Mapping[str, UserMetric]
) -> None:
    shown = _shown(table)
    headings = ["", *shown.values(), VERDICT]
    blocks: list[Rows] = [[[_stacked(heading) for heading in headings]]]
    for name, classes, rows in _blocks(table):
        metric = metric_named(name, plugins)
        title = f"{latex(metric.label)}{ARROWS[metric.better]}, {classes}"
        heading = Markup(rf"\multicolumn{{{len(headings)}}}{{@{{}}l}}{{\emph{{{title}}}}}")
        lines = [
            [row["curve"], *(with_interval(*n) for n in _numbers(row, shown)), row["verdict"]]
            for row in rows
        ]
        blocks.append([[heading], *lines])
    # Each cell has a strut, or its superscript would touch the subscript above it.
    alignment = r"@{\rule[-0.9ex]{0pt}{3.2ex}}l" + r"@{\enspace}r" * len(shown) + r"@{\enspace}l@{}"
    write_table(path, f"{caption} {_key(table)}", alignment, blocks)


def as_text(table: pd.DataFrame, plugins: Mapping[str, UserMetric]) -> str:
    def number(value: float, low: float, high: float) -> str:
        return "" if math.isnan(value) else f"{value:z.3f} [{low:z.3f}, {high:z.3f}]"

    parts, shown = [], _shown(table)
    headings, alignment = ["", *shown.values(), VERDICT], ("left", *["right"] * len(shown), "left")
    for name, classes, rows in _blocks(table):
        metric = metric_named(name, plugins)
        lines = [
            [row["curve"], *(number(*n) for n in _numbers(row, shown)), _with_cause(row)]
            for row in rows
        ]
        direction = f"; {metric.better} is better" if metric.better else ""
        grid = tabulate(lines, headings, disable_numparse=True, colalign=alignment)
        parts.append(f"{metric.label}, {classes}{direction}\n{grid}")
    return "\n\n".join([*parts, _key(table)])


def _blocks(table: pd.DataFrame) -> Iterator[tuple[str, str, list[Any]]]:
    for (metric, classes), rows in table.groupby(["metric", "classes"], sort=False):
        yield metric, curves.CLASSES[classes], rows.to_dict("records")


def _shown(table: pd.DataFrame) -> dict[str, str]:
    """The numbers' headings by column. A lead over no learning stands only where a run has one."""
    return {name: text for name, text in SHOWN.items() if name != "lead" or table[name].count()}


def _stacked(heading: str) -> Markup:
    """A long heading takes two lines, or the table would be wider than a page."""
    first, _, last = heading.rpartition(" ")
    return Markup(rf"\shortstack{{{first}\\{last}}}" if first else last)


def _numbers(row: Mapping[str, Any], shown: Iterable[str]) -> list[tuple[float, float, float]]:
    return [(row[name], row[f"{name}_low"], row[f"{name}_high"]) for name in shown]


def _with_cause(row: Mapping[str, Any]) -> str:
    cause = row["reason"].partition(":")[0]
    return f"{row['verdict']} ({cause})" if cause else row["verdict"]


def _key(table: pd.DataFrame) -> str:
    alone = table.loc[table["seeds"] == 1, "curve"]
    if len(alone) == len(table):
        sentences = ["Intervals are 95%, over test items alone, since there is one seed."]
    else:
        sentences = ["Intervals are 95%, over seeds and test items."]
        sentences += [f"One seed only: {'; '.join(alone.unique())}."] if len(alone) else []
    if table["versus"].any():
        first = table["curve"].iloc[0]
        shared = ", on the seeds that both runs have" * (table["seeds"].nunique() > 1)
        sentences.append(f"Differences are paired, from the final score of {first}{shared}.")
    if kinds := [name for kind, name in NO_LEARNING.items() if kind in {*table["no_learning"]}]:
        sentences.append(f"No learning is the {' or the '.join(kinds)}, on the same test items.")
    return " ".join(sentences)
