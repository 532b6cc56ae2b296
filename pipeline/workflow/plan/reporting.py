"""Which figures the report covers, and what it needs beyond them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pipeline.experiments.figures import Figure
from pipeline.workflow.plan.datasets import STAGES
from pipeline.workflow.plan.targets import Plan

if TYPE_CHECKING:
    from pipeline.workflow.engine.controller import Controller


def wanted_figures(plan: Plan, figures: Iterable[Figure], targets: Iterable[str]) -> list[Figure]:
    """Those that are asked for or up to date; all, if none is."""
    every, asked = list(figures), set(targets) or {"figures"}
    wanted = [f for f in every if {f.name, "figures"} & asked or _is_drawn(plan, f)]
    return wanted or every


def ready_figures(plan: Plan) -> list[Figure]:
    """The same as the report's job finds them. It is not told the targets."""
    return [
        figure
        for figure in plan.study.figures.values()
        if _is_drawn(plan, figure)
        and all((plan.root / file).exists() for file in cached_inputs(plan, [figure]))
    ]


def shown_stages(plan: Plan, figures: Iterable[Figure]) -> list[str]:
    """The stages that these figures read, with sketches if there would be nothing to look at."""
    stages = {stage for figure in figures for stage in plan.stages_of(figure)}
    if "sdf" in stages and "rgb" not in stages:
        stages.add("sketch")
    return [stage for stage in STAGES if stage in stages]


def cached_inputs(plan: Plan, figures: list[Figure]) -> list[str]:
    files = [file for figure in figures for file in plan.figure_inputs(figure)]
    context = dict.fromkeys(a for f in figures for r in f.runs for a in plan.context.get(r, ()))
    files += [plan.analysis_file(analysis, 0) for analysis in context]
    if context and plan.datasets.builtin_corpus:
        files.append(plan.datasets.builtin_corpus)
    return list(dict.fromkeys(files + plan.datasets.files(shown_stages(plan, figures))))


def _is_drawn(plan: Plan, figure: Figure) -> bool:
    return (plan.root / plan.figure_stamp(figure)).exists()


class ReportFiles:
    """The above in Snakemake's terms, and the marks that `snakemake --report` collects."""

    def __init__(self, study: "Controller") -> None:
        self.study, self.plan = study, study.plan

    def inputs(self, wildcards: Any) -> list[Any]:
        """The figures' own files are not `ancient`, so a redrawn figure renews the report."""
        figures = self._figures()
        drawn = [file for figure in figures for file in self.study.figure_outputs(figure)]
        return drawn + self.study.cached(cached_inputs(self.plan, figures))

    def figure_targets(self, wildcards: Any) -> list[str]:
        return [file for figure in self._figures() for file in self.study.target(figure)]

    @property
    def outputs(self) -> list[Any]:
        path = self.study.path
        tables = [_marked(path(name), "Claims", name) for name in ("claims.csv", "context.csv")]
        return [path(self.plan.report_stamp), path("report.html"), *tables]

    def figure_outputs(self, figure: Figure) -> list[Any]:
        stamp, *files = self.study.figure_outputs(figure)
        return [stamp, *(_marked(file, "Figures", file.rpartition("/")[2]) for file in files)]

    def _figures(self) -> list[Figure]:
        targets = self.study.workflow.dag_settings.targets
        return wanted_figures(self.plan, self.study.figures.values(), targets)


def _marked(file: str, category: str, name: str) -> Any:
    from snakemake.io import report  # jobs import this module, and have no need of Snakemake

    return report(file, category=category, labels={"File": name})
