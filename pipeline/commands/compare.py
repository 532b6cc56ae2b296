"""`cshapes compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.commands.options import ConfigFiles, Pairs, check_output
from pipeline.commands.studies import plan_of
from pipeline.errors import UserError

if TYPE_CHECKING:
    from pipeline.experiments.figures import Figure
    from pipeline.experiments.runs import Run
    from pipeline.workflow.plan.targets import Plan


def compare(
    words: Annotated[list[str], typer.Argument(metavar="RUN... [--config KEY=VALUE...]")],
    config: Pairs = None,
    configfile: ConfigFiles = None,
    metric: Annotated[
        list[str] | None, typer.Option(help="May be repeated. By default, what figures plot.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .csv or .tex file to write.")
    ] = None,
) -> None:
    """Finished runs side by side, with intervals, differences from the first, and verdicts."""
    if output:
        check_output(output)
        if output.suffix.lower() not in (".csv", ".tex"):
            raise UserError(f"{output} must end in .csv or .tex")
    if not (names := [word for word in words if not _is_setting(word)]):
        raise UserError("name at least one run, as in the column `run` of summary.csv")
    plan = plan_of(list(filter(_is_setting, words)), config, configfile)
    runs = {run.name: run for name in names for run in plan.study.own.named(name)}
    _check_finished(plan, list(runs.values()))

    from pipeline.analysis.table import write_frame
    from pipeline.experiments import figures
    from pipeline.report.comparison import as_text, comparison, write_latex
    from pipeline.workflow.jobs.stored import StoredResults

    results, own = StoredResults(plan), plan.study.settings.metrics
    over = "held-out" if all(run.scores_held_out for run in runs.values()) else "seen"
    metrics = metric or _plotted(plan, next(iter(runs.values())))
    panels = tuple(figures.panel(runs, metric=name, over=over) for name in metrics)
    figure = figures.Figure("", "", panels=panels)
    table = comparison(figure, results)
    print(as_text(table, own), results.provenance(figure), sep="\n")
    if output and output.suffix.lower() == ".csv":
        write_frame(output, table)
    elif output:
        write_latex(output, table, results.provenance(figure), own)


def _is_setting(word: str) -> bool:
    return "=" in word


def _check_finished(plan: "Plan", runs: list["Run"]) -> None:
    scored = plan.scored_run_seeds()
    for run_seed in plan.run_seeds(runs):
        if run_seed not in scored:
            raise UserError(
                f"seed {run_seed.seed} of {run_seed.run.name} is not finished under these settings "
                f"in {plan.root}; the target {_figure_of(plan, run_seed.run).name} builds it"
            )


def _figure_of(plan: "Plan", run: "Run") -> "Figure":
    """The first that shows the run, among the user's own if any does."""
    own = plan.study.settings.figures
    figures = sorted(plan.study.figures.values(), key=lambda figure: figure.name not in own)
    return next(figure for figure in figures if run in figure.runs)


def _plotted(plan: "Plan", run: "Run") -> list[str]:
    shown = (p for p in _figure_of(plan, run).panels if any(c.run == run for c in p.curves))
    return list(dict.fromkeys(panel.metric for panel in shown))
