"""Which figures the report covers, and what it needs beyond them."""

from collections.abc import Iterable

from pipeline.experiments.figures import Figure
from pipeline.workflow.plan.datasets import STAGES
from pipeline.workflow.plan.targets import Plan


def wanted_figures(plan: Plan, targets: Iterable[str]) -> list[Figure]:
    """Those that are asked for or up to date; those of `figures`, if none is."""
    study, asked = plan.study, set(targets) or {"figures"}
    asked |= {figure.name for figure in study.default_figures if "figures" in asked}
    wanted = [f for f in study.figures.values() if f.name in asked or _is_drawn(plan, f)]
    return wanted or study.default_figures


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
