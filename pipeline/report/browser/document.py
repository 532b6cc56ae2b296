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
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image
from plotly.offline import get_plotlyjs

from pipeline.analysis.claims import WORDS, Finding
from pipeline.experiments.figures import HEADLINE, Figure
from pipeline.experiments.runs import Run
from pipeline.report.browser import about, dataset
from pipeline.report.browser.runs import run_data
from pipeline.report.findings import contexts, findings, write_claims, write_context
from pipeline.store.atomic import write_text
from pipeline.store.tables import FORMULA_STARTS
from pipeline.workflow.results import Results

HERE = Path(__file__).parent


def write_report(figures: Sequence[Figure], results: Results) -> None:
    """With claims.csv and context.csv."""
    plan = results.plan
    metrics: dict[Run, list[str]] = {}
    for panel in (panel for figure in figures for panel in figure.panels):
        for curve in panel.curves:
            metrics.setdefault(curve.run, []).append(panel.metric)
    found, context = findings(figures, results), list(contexts(list(metrics), results))
    write_claims(found, results)
    write_context(context, results)

    templates = Environment(
        loader=FileSystemLoader(HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(packed=_packed, uri=_uri, number=_number, gauge=_gauge)
    page = templates.get_template("page.html").render(
        study=plan.study,
        findings=found,
        statistics=WORDS,
        tally=Counter(finding.verdict for finding in found.values()),
        causes=Counter(finding.cause for finding in found.values() if finding.cause),
        figures=[_figure(figure, results) for figure in figures],
        context=[row for row in context if row.metric == HEADLINE],
        runs={run.name: run_data(run, shown, results) for run, shown in metrics.items()},
        dataset=dataset.describe(figures, results),
        settings=about.settings(plan),
        versions=about.versions(),
        times=about.job_times(plan),
        plotly=get_plotlyjs(),
        assets={name: (HERE / name).read_text("utf-8") for name in ("page.css", "page.js")},
    )
    write_text(plan.root / "report.html", page)


def _figure(figure: Figure, results: Results) -> dict[str, Any]:
    stem = results.plan.root / "figures" / figure.name
    with stem.with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        numbers = [list(map(_unguarded, row)) for row in csv.reader(file)]
    return {
        "name": figure.name,
        "title": figure.title,
        "provenance": results.provenance(figure),
        "picture": Image.open(stem.with_suffix(".png")) if ".png" in figure.suffixes else None,
        "numbers": numbers,
        "labels": {c.run.name: c.label for panel in figure.panels for c in panel.curves},
    }


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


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
