"""`cshapes compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.commands.options import ConfigFiles, Pairs, check_output
from pipeline.commands.studies import plan_of
from pipeline.errors import UserError

if TYPE_CHECKING:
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
    runs = {name: _finished(plan, name) for name in names}

    from pipeline.analysis.table import write_frame
    from pipeline.experiments.figures import Figure, panel
    from pipeline.report.comparison import as_text, comparison, write_latex
    from pipeline.workflow.jobs.stored import StoredResults

    results, own = StoredResults(plan), plan.study.settings.metrics
    over = "held-out" if all(run.scores_held_out for run in runs.values()) else "seen"
    metrics = metric or _plotted(plan, runs[names[0]])
    figure = Figure("", "", panels=tuple(panel(runs, metric=name, over=over) for name in metrics))
    table = comparison(figure, results)
    print(as_text(table, own), results.provenance(figure), sep="\n")
    if output and output.suffix.lower() == ".csv":
        write_frame(output, table)
    elif output:
        write_latex(output, table, results.provenance(figure), own)


def _is_setting(word: str) -> bool:
    return "=" in word


def _finished(plan: "Plan", name: str) -> "Run":
    from pipeline.settings.section import unknown

    if name not in plan.runs:
        raise UserError(unknown("run", name, plan.runs))
    run, scored = plan.runs[name], plan.scored_run_seeds()
    for run_seed in plan.run_seeds([run]):
        if run_seed not in scored:
            figures = [f.name for f in plan.study.figures.values() if run in f.runs]
            raise UserError(
                f"seed {run_seed.seed} of {name} is not finished under these settings in "
                f"{plan.root}; the target {figures[-1]} builds it"
            )
    return run


def _plotted(plan: "Plan", run: "Run") -> list[str]:
    """In the first figure that shows the run."""
    figure = next(figure for figure in plan.study.figures.values() if run in figure.runs)
    shown = (panel for panel in figure.panels if any(c.run == run for c in panel.curves))
    return list(dict.fromkeys(panel.metric for panel in shown))
