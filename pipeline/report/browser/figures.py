"""What the page shows of one figure: its picture, its files and its tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from pipeline.experiments.figures import Figure
from pipeline.experiments.metrics import metric_named
from pipeline.report.browser.parcels import Parcels
from pipeline.report.context import Context
from pipeline.report.results import Results

CONTEXT = {
    "final": "Final score",
    "visible": "Visible surface",
    "constant": "Best constant",
    "retrieval": "Retrieval",
    "ceiling": "Ceiling",
    "empty": "Share empty",
}
LEAST_GAP = 8
"""Blank rows of pixels below a title. There are fewer below the dot of an i."""


def describe(
    folder: Path, figure: Figure, context: Sequence[Context], results: Results, parcels: Parcels
) -> dict[str, Any]:
    stem, provenance = folder / "figures" / figure.name, results.provenance(figure)
    files = {suffix: stem.with_name(stem.name + suffix) for suffix in figure.suffixes}
    caption, compared = f"{figure.title}. {provenance}", files.get("-table.csv")
    latex = files.get(".tex")
    return {
        "name": figure.name,
        "title": figure.title,
        "provenance": provenance,
        "picture": _untitled(Image.open(files[".png"])) if ".png" in files else None,
        "pdf": ".pdf" in files and parcels.add(files[".pdf"].name, files[".pdf"].read_bytes()),
        "numbers": parcels.add_csv(files[".csv"], caption, None if compared else latex),
        "is_table": bool(latex and not compared),
        "comparison": compared and parcels.add_csv(compared, caption, latex),
        "context": _context_table(figure, caption, [*_rows(figure, context, results)], parcels),
        "runs": [run.name for run in figure.runs],
    }


def _untitled(picture: Image.Image) -> Image.Image:
    """Without its first line, which the page has as a heading."""
    inked = np.flatnonzero(np.asarray(picture.convert("L")).min(1) < 255)
    gaps = np.flatnonzero(np.diff(inked) > LEAST_GAP)
    return picture.crop((0, int(inked[gaps[0]]) + 1, *picture.size)) if len(gaps) else picture


def _rows(figure: Figure, context: Sequence[Context], results: Results) -> Iterator[dict[str, Any]]:
    """The final scores of what each panel draws."""
    for panel in figure.panels:
        metric, over = metric_named(panel.metric, results.settings.metrics), panel.over
        labels = {curve.run.name: curve.label for curve in panel.curves}
        rows = {r.run: r for r in context if (r.metric, r.classes) == (metric.name, over)}
        for run in filter(rows.__contains__, labels):
            numbers = {heading: getattr(rows[run], name) for name, heading in CONTEXT.items()}
            yield {
                "Run": labels[run],
                "Panel": panel.title,
                "Score": f"{metric.label}, {over} classes",
            } | numbers


def _context_table(
    figure: Figure, caption: str, rows: Sequence[dict[str, Any]], parcels: Parcels
) -> dict[str, str] | None:
    """What all rows have in common moves to the heading, and a column with no number goes."""
    if not rows or not figure.shows_no_learning:
        return None
    table, heading = pd.DataFrame(rows).dropna(axis=1, how="all"), "Final scores in context"
    if table["Panel"].nunique() == 1 or table["Score"].nunique() > 1:
        del table["Panel"]
    if table["Score"].nunique() == 1:
        heading += f": {table.pop('Score')[0]}"
    name, cells = f"{figure.name}-context", table.itertuples(index=False)
    return {
        "heading": heading,
        "key": parcels.add_table(name, f"{heading}. {caption}", [*table], cells),
    }
