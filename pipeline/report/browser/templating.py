"""Joins the page's templates, styles and scripts into one text."""

import math
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pipeline.analysis.claims import WORDS, Finding
from pipeline.experiments.claims import FORGIVEN
from pipeline.experiments.figures import NO_LEARNING
from pipeline.report.browser.outcomes import beating
from pipeline.report.browser.parcels import data_uri

HERE = Path(__file__).parent
SCRIPTS = (
    *("elements", "saving", "tables", "choices", "picker"),
    *("chart", "curves", "heat_maps", "drawing", "viewer", "start"),
)
"""In the order in which they run, as one script."""
STYLES = "page", "runs", "print"


def render(**values: object) -> str:
    templates = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(uri=data_uri, number=_number, gauge=_gauge, beating=beating)
    return templates.get_template("page.html").render(
        values,
        forgiven=FORGIVEN,
        no_learning=NO_LEARNING,
        statistics=WORDS,
        style="\n".join((HERE / f"styles/{name}.css").read_text("utf-8") for name in STYLES),
        script="\n".join((HERE / f"scripts/{name}.js").read_text("utf-8") for name in SCRIPTS),
    )


def _number(value: float | None, spec: str = "z.3f") -> str:
    if value is None or math.isnan(value):
        return "\N{EN DASH}"
    text = format(value, spec)
    return text.replace("-", "\N{MINUS SIGN}") if text.strip("+0.") else text.lstrip("+")


def _gauge(finding: Finding) -> list[float]:
    """Where the low end, the value and the high end lie from 5 to 95, with the bound at 50."""
    offsets = [value - finding.bound for value in (finding.low, finding.value, finding.high)]
    reach = max(map(abs, offsets)) or 1
    return [round(50 + 45 * offset / reach, 1) for offset in offsets]
