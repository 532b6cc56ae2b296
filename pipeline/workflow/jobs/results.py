"""Jobs that write the score tables, the figures and the report."""

from pipeline.analysis.table import write_tables
from pipeline.experiments.claims import own_claims, paper_claims
from pipeline.workflow.jobs.stored import StoredResults
from pipeline.workflow.plan.reporting import ready_figures, shown_stages
from pipeline.workflow.plan.targets import Plan


def tabulate(plan: Plan, output: str, threads: int) -> None:
    seeds = list(map(StoredResults(plan).scores, plan.tabled_run_seeds()))
    write_tables(plan.root, seeds, plan.study.settings.metrics)


def draw(plan: Plan, output: str, threads: int, *, figure: str) -> None:
    if figure == "benchmark":
        from pipeline.workflow.jobs.benchmark_table import draw_benchmark

        return draw_benchmark(plan)

    from pipeline.report import LAYOUTS

    drawn = plan.study.figures[figure]
    LAYOUTS[drawn.layout](drawn, StoredResults(plan), plan.root / "figures" / figure)


def report(plan: Plan, output: str, threads: int) -> None:
    from pipeline.report.browser.document import Contents, write_report

    study, figures = plan.study, ready_figures(plan)
    data = [study.corpus_title, *(images.title for images in study.image_sets.values())]
    claims = paper_claims(study.figures) + own_claims(study.figures)
    contents = Contents(figures, claims, shown_stages(plan, figures), data)
    write_report(plan.root, contents, StoredResults(plan))
