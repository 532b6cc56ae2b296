"""Jobs that write the score tables, the figures and the report."""

from pipeline.store.tables import write_csv
from pipeline.workflow.plan.reporting import ready_figures
from pipeline.workflow.plan.targets import Plan
from pipeline.workflow.results import Results


def tabulate(plan: Plan, output: str, threads: int) -> None:
    results, run_seeds = Results(plan), plan.scored_run_seeds()
    scores = (
        (run_seed.run.name, run_seed.seed, *row)
        for run_seed in run_seeds
        for row in results.class_means(run_seed)
    )
    summary = (
        (run_seed.run.name, run_seed.seed, metric, m.final, m.backward_transfer, m.forward_transfer)
        for run_seed in run_seeds
        for metric, m in results.matrices(run_seed).items()
    )
    columns = ("run", "seed", "exposure", "class", "metric", "value", "n")
    write_csv(plan.root / "scores.csv", columns, scores)
    write_csv(plan.root / "summary.csv", ("run", "seed", "metric", "final", "bwt", "fwt"), summary)


def draw(plan: Plan, output: str, threads: int, *, figure: str) -> None:
    from pipeline.report import LAYOUTS

    drawn = plan.study.figures[figure]
    LAYOUTS[drawn.layout](drawn, Results(plan), plan.root / "figures" / figure)


def report(plan: Plan, output: str, threads: int) -> None:
    from pipeline.report.browser.document import write_report

    write_report(ready_figures(plan), Results(plan))
