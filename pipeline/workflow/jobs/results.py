"""Jobs that write the score tables, the figures and the report."""

from pipeline.analysis.table import write_tables
from pipeline.experiments.claims import own_claims, paper_claims
from pipeline.experiments.pixelsdf import HEADLINE_FIGURE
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
    used = {run.data for figure in figures for run in figure.runs}
    images = [found.title for data, found in study.image_sets.items() if data in used]
    claims = paper_claims(study.figures) + own_claims(study.figures)
    headline, stages = study.figures[HEADLINE_FIGURE], shown_stages(plan, figures)
    contents = Contents(figures, headline, claims, stages, study.corpus_title, images)
    write_report(plan.root, contents, StoredResults(plan))
