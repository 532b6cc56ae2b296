"""Gathers all that the page shows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.experiments.claims import Claim
from pipeline.experiments.figures import NO_LEARNING, Figure
from pipeline.experiments.metrics import metric_named
from pipeline.experiments.runs import Run
from pipeline.report.browser import about, dataset, figures, opening, outcomes, runs
from pipeline.report.browser.names import Name, grouped, run_names
from pipeline.report.browser.parcels import Parcels
from pipeline.report.browser.small_meshes import STEPS
from pipeline.report.browser.templating import render
from pipeline.report.browser.viewer import Showcases
from pipeline.report.context import Context, contexts
from pipeline.report.findings import findings, write_claims
from pipeline.report.latex import SPECIALS
from pipeline.report.page import COLOURS
from pipeline.report.results import Results
from pipeline.store.atomic import write_text
from pipeline.store.tables import FORMULA_STARTS, write_csv


class Contents(NamedTuple):
    """What a report covers."""

    figures: Sequence[Figure]
    headline: Figure
    """The page opens with those of its runs that are built, even for another figure."""
    claims: Sequence[Claim]
    stages: Sequence[str]
    """Of the mesh dataset."""
    corpus: str
    images: Sequence[str]
    """The titles of the image data sets that the figures use."""


def write_report(folder: Path, contents: Contents, results: Results) -> None:
    """With claims.csv and context.csv. The figures must have been drawn into that folder."""
    shown = sorted(contents.figures, key=lambda figure: figure != contents.headline)
    settings, parcels = results.settings, Parcels()
    metrics, names = runs.shown_metrics(shown, results), run_names(shown, settings)
    found = findings(contents.claims, shown, results)
    context = list(contexts(list(metrics), results))
    write_claims(folder / "claims.csv", found)
    write_csv(folder / "context.csv", Context._fields, context)

    leading = opening.leading_outcomes(contents.headline, metrics, names, results)
    of_paper = [finding for claim, finding in found.items() if claim.source == "paper"]
    first = [each["run"] for each in leading] or [run.name for run in names][:1]
    parcels.add("catalogue", _catalogue(shown, metrics, names, results, parcels) | {"first": first})
    page = render(
        contents=contents,
        settings=settings,
        parcels=parcels,
        names=names,
        groups=grouped(names),
        facts=opening.data_facts(metrics, results),
        leading=leading,
        main_finding=outcomes.main_finding(leading),
        findings=found,
        claims_file=folder / "claims.csv",
        tally=Counter("not run" if f.cause == "not run" else f.verdict for f in of_paper),
        figures=[figures.describe(folder, f, context, results, parcels) for f in shown],
        dataset=dataset.describe(contents.stages, results),
        blocks=about.settings(settings),
        versions=about.versions(),
        times=about.job_times(folder),
    )
    write_text(folder / "report.html", page)


def _catalogue(
    shown: Sequence[Figure],
    metrics: Mapping[Run, Sequence[str]],
    names: Mapping[Run, Name],
    results: Results,
    parcels: Parcels,
) -> dict[str, Any]:
    """What the script reads first. Each run's scores and meshes are parcels of their own."""
    showcases = Showcases(shown, results, parcels)
    return {
        "runs": [
            {
                "name": run.name,
                "label": name.label,
                "scores": parcels.add(f"run {run.name}", runs.run_data(run, metrics[run], results)),
                "meshes": showcases.pack(run),
            }
            for run, name in names.items()
        ],
        "metrics": runs.scales(metrics, results),
        "headline": metric_named(results.settings.scoring.headline, {}).label,
        "levels": NO_LEARNING | {"retrieval": "retrieval", "ceiling": "ceiling"},
        "colours": COLOURS,
        "steps": STEPS,
        "latex": {chr(code): text for code, text in SPECIALS.items()},
        "formulaStarts": FORMULA_STARTS,
    }
