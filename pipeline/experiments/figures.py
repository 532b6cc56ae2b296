"""The paper's figures and tables, declared over runs."""

from dataclasses import dataclass
from typing import Literal

from pipeline.experiments.runs import Run

HEADLINE = "fscore@1"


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

    kind: Literal["output-shift", "label-shift", "probe", "feature-drift", "ceiling", "retrieval"]
    run: Run
    reference: Run | None = None
    """The run whose features are compared with `run`'s."""
    scored: tuple[tuple[str, int], ...] = ()
    """For a ceiling or a retrieval, which no seed changes: classes, and objects of each."""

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
    def suffixes(self) -> tuple[str, ...]:
        is_table = self.layout.endswith("table")
        return (".csv", ".tex") if is_table else (".pdf", ".png", ".csv")


def panel(curves: dict[str, Run], title: str = "", **options: str) -> Panel:
    """A panel from its legend's labels and their runs."""
    return Panel(tuple(Curve(*pair) for pair in curves.items()), title, **options)  # type: ignore[arg-type]
