"""Fills the page's template. Tables and plots that may be large are packed, and drawn on demand."""

import base64
import csv
import gzip
import io
import json
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image
from plotly.offline import get_plotlyjs

from pipeline.analysis.claims import WORDS, Finding
from pipeline.experiments.claims import Claim
from pipeline.experiments.figures import Figure
from pipeline.experiments.metrics import metric_named
from pipeline.experiments.runs import Run
from pipeline.report.browser import about, dataset
from pipeline.report.browser.runs import run_data
from pipeline.report.context import Context, contexts
from pipeline.report.findings import findings, write_claims
from pipeline.report.results import Results
from pipeline.store.atomic import write_text
from pipeline.store.tables import unguarded, write_csv

HERE = Path(__file__).parent


class Contents(NamedTuple):
    """What a report covers."""

    figures: Sequence[Figure]
    claims: Sequence[Claim]
    stages: Sequence[str]
    """Of the mesh dataset."""
    data: Sequence[str]
    """The titles of the corpus and of any image data sets."""


def write_report(folder: Path, contents: Contents, results: Results) -> None:
    """With claims.csv and context.csv. The figures must have been drawn into that folder."""
    figures, settings = contents.figures, results.settings
    metrics: dict[Run, list[str]] = {}
    for panel in (panel for figure in figures for panel in figure.panels):
        for curve in panel.curves:
            metrics.setdefault(curve.run, []).append(panel.metric)
    found = findings(contents.claims, figures, results)
    context = list(contexts(list(metrics), results))
    write_claims(folder / "claims.csv", found)
    write_csv(folder / "context.csv", Context._fields, context)
    headline = metric_named(settings.scoring.headline, {})

    templates = Environment(
        loader=FileSystemLoader(HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(packed=_packed, uri=_uri, number=_number, gauge=_gauge)
    page = templates.get_template("page.html").render(
        data=contents.data,
        settings=settings,
        headline=headline.label,
        findings=found,
        statistics=WORDS,
        tally=Counter(finding.verdict for finding in found.values()),
        causes=Counter(finding.cause for finding in found.values() if finding.cause),
        figures=[_figure(folder, figure, results) for figure in figures],
        context=[row for row in context if row.metric == headline.name],
        runs={run.name: run_data(run, shown, results) for run, shown in metrics.items()},
        dataset=dataset.describe(contents.stages, results),
        blocks=about.settings(settings),
        versions=about.versions(),
        times=about.job_times(folder),
        plotly=get_plotlyjs(),
        assets={name: (HERE / name).read_text("utf-8") for name in ("page.css", "page.js")},
    )
    write_text(folder / "report.html", page)


def _figure(folder: Path, figure: Figure, results: Results) -> dict[str, Any]:
    stem, compared = folder / "figures" / figure.name, "-table.csv" in figure.suffixes
    return {
        "name": figure.name,
        "title": figure.title,
        "provenance": results.provenance(figure),
        "picture": Image.open(stem.with_suffix(".png")) if ".png" in figure.suffixes else None,
        "numbers": _rows(stem.with_suffix(".csv")),
        "comparison": _rows(stem.with_name(f"{figure.name}-table.csv")) if compared else None,
        "labels": {c.run.name: c.label for panel in figure.panels for c in panel.curves},
    }


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return [list(map(unguarded, row)) for row in csv.reader(file)]


def _packed(data: object) -> str:
    """As base64, no text of a user's can end the element that holds it."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _uri(picture: Image.Image) -> str:
    picture.convert("RGB").save(buffer := io.BytesIO(), "webp", quality=85)
    return f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _number(value: float | None, spec: str = "z.3f") -> str:
    if value is None or math.isnan(value):
        return "\N{EN DASH}"
    return format(value, spec).replace("-", "\N{MINUS SIGN}")


def _gauge(finding: Finding) -> list[float]:
    """Where the low end, the value and the high end lie from 5 to 95, with the bound at 50."""
    offsets = [value - finding.bound for value in (finding.low, finding.value, finding.high)]
    reach = max(map(abs, offsets)) or 1
    return [round(50 + 45 * offset / reach, 1) for offset in offsets]
