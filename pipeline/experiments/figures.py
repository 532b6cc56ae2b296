"""The paper's figures and tables, declared over runs."""

from dataclasses import dataclass, replace
from typing import Literal

from pipeline.experiments.runs import Run
from pipeline.settings.scoring import ScoringSettings

HEADLINE = "fscore@1"
"""In the paper's figures, it gives way to the F-score that `scoring.scaling` chooses."""
ContextKind = Literal["ceiling", "retrieval", "visible", "constant"]
"""The analyses that stand beside a run's scores. No network and no seed changes them."""
NO_LEARNING = {"visible": "visible surface", "constant": "best constant"}
"""Those that a learner has to beat, each with its name in figures and tables."""


@dataclass(frozen=True)
class Curve:
    """One run's mean score over exposures. A batch run is drawn as a marker."""

    label: str
    run: Run


@dataclass(frozen=True)
class Panel:
    """Curves that share a metric and a pair of axes."""

    curves: tuple[Curve, ...]
    title: str = ""
    metric: str = HEADLINE
    over: Literal["seen", "future", "held-out"] = "seen"


@dataclass(frozen=True)
class Analysis:
    """A job that derives a small table from a run's data or checkpoints, once per seed."""

    kind: Literal["output-shift", "label-shift", "probe", "feature-drift"] | ContextKind
    run: Run
    reference: Run | None = None
    """The run whose features are compared with `run`'s."""
    scored: tuple[tuple[str, int], ...] = ()
    """For a context: the classes that it scores, and how many objects of each."""

    @property
    def reads_checkpoints(self) -> bool:
        return self.kind in ("probe", "feature-drift")


@dataclass(frozen=True)
class Figure:
    """A target of the workflow: a figure or a table."""

    name: str
    title: str
    layout: str = "curves"
    """A key of `pipeline.report.LAYOUTS`."""
    panels: tuple[Panel, ...] = ()
    analyses: tuple[Analysis, ...] = ()
    stages: tuple[str, ...] = ()
    """Stages of the dataset that it reads itself."""

    @property
    def runs(self) -> list[Run]:
        """The runs whose scores it shows."""
        return list(dict.fromkeys(curve.run for panel in self.panels for curve in panel.curves))

    @property
    def every_run(self) -> list[Run]:
        """With those that only its analyses read."""
        analysed = [run for a in self.analyses for run in (a.run, a.reference) if run]
        return list(dict.fromkeys(self.runs + analysed))

    @property
    def shows_no_learning(self) -> bool:
        """Whether it sets its runs beside what they would score without learning."""
        return self.layout in ("curves", "comparison", "benchmark")

    @property
    def suffixes(self) -> tuple[str, ...]:
        if self.layout.endswith("table"):
            return ".csv", ".tex"
        tables = {"comparison": (".tex", "-table.csv"), "benchmark": (".tex",)}
        return ".pdf", ".png", ".csv", *tables.get(self.layout, ())

    def under(self, scoring: ScoringSettings) -> "Figure":
        """With the F-score of that protocol."""
        panels = (
            replace(panel, metric=scoring.headline) if panel.metric == HEADLINE else panel
            for panel in self.panels
        )
        return replace(self, panels=tuple(panels))


def panel(curves: dict[str, Run], title: str = "", **options: str) -> Panel:
    """A panel from its legend's labels and their runs."""
    return Panel(tuple(Curve(*pair) for pair in curves.items()), title, **options)  # type: ignore[arg-type]
