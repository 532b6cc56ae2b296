"""What the top of the page says: the data, and how the leading runs ended."""

from collections.abc import Mapping, Sequence
from typing import Any

from pipeline.experiments.figures import Curve, Figure
from pipeline.experiments.runs import Run
from pipeline.report.browser.names import OWN, Name
from pipeline.report.browser.outcomes import Outcome, outcome
from pipeline.report.results import Results

MOST = 3


def leading_outcomes(
    headline: Figure,
    metrics: Mapping[Run, Sequence[str]],
    names: Mapping[Run, Name],
    results: Results,
) -> list[Outcome]:
    """Of the headline runs that are built, and then the user's; or else of the first that are."""
    curves = [curve for panel in headline.panels for curve in panel.curves if curve.run in names]
    others = [Curve(name.label, run) for run, name in names.items() if run.schedule.kind != "batch"]
    own = [curve for curve in others if names[curve.run].group == OWN]
    leading = curves + own if curves else others
    return [outcome(curve, metrics[curve.run][0], results) for curve in leading[:MOST]]


def data_facts(metrics: Mapping[Run, Sequence[str]], results: Results) -> dict[str, Any]:
    """The meshes, and how many of them any run was scored on."""
    meshes, corpus = results.settings.meshes, results.corpus
    scored = {
        item
        for run, names in metrics.items()
        if run.data == "objects" and not run.schedule.domains
        for item in results.item_scores(run, names[0])[0].values.index
    }
    return {
        "generated": not meshes,
        "classes": len(corpus.by_class),
        "scored": len(scored),
        "scored_classes": len({name for name, _ in scored}),
    }
