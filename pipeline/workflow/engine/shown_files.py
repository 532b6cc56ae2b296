"""The tables, the figures and the report in Snakemake's terms. A stamp leads each list."""

from typing import Any

from snakemake.io import report

from pipeline.errors import plain_errors
from pipeline.experiments.figures import Figure
from pipeline.workflow.engine.controller import Controller, InputFunction
from pipeline.workflow.plan.datasets import STAGES
from pipeline.workflow.plan.reporting import cached_inputs, shown_stages, wanted_figures


class ShownFiles:
    def __init__(self, study: Controller) -> None:
        self.study, self.plan = study, study.plan
        self.dataset_outputs = self._paths(self.plan.dataset_stamp, "objects.csv", "dataset.json")
        self.table_outputs = self._paths(self.plan.tables_stamp, "scores.csv", "summary.csv")

    def figure_inputs(self, figure: Figure) -> InputFunction:
        def inputs(wildcards: Any) -> list[Any]:
            with plain_errors():
                self.plan.check(figure)
            return self.study.cached(self.plan.figure_inputs(figure))

        return inputs

    def figure_files(self, figure: Figure) -> list[str]:
        files = [f"figures/{figure.name}{suffix}" for suffix in figure.suffixes]
        return self._paths(self.plan.figure_stamp(figure), *files)

    def figure_outputs(self, figure: Figure) -> list[Any]:
        stamp, *files = self.figure_files(figure)
        return [stamp, *_marked(files, "Figures")]

    def tables(self, wildcards: Any) -> list[str]:
        """What every target brings up to date, as far as that needs no further run or stage."""
        plan, targets = self.plan, self._targets
        stages = shown_stages(plan, self._figures()) if "report" in targets else []
        stages += plan.stages_for(targets - {"report"}) if targets != {"report"} else []
        others = plan.datasets.files([stage for stage in STAGES if stage not in stages])
        is_built = all(self.study.is_built(file) for file in others)
        is_scored = self._asked() or plan.tabled_run_seeds()
        return self.dataset_outputs * is_built + self.table_outputs * bool(is_scored)

    def table_inputs(self, wildcards: Any) -> list[Any]:
        """The scores of the figures that are asked for. Any others that exist are tabled too."""
        figures = self._asked()
        if not (figures or self.plan.tabled_run_seeds()):  # the tables were named as files
            figures = self.plan.study.default_figures
        run_seeds = self.plan.run_seeds(dict.fromkeys(run for f in figures for run in f.runs))
        return self.study.cached(file for run_seed in run_seeds for file in run_seed.all_scores)

    def report_inputs(self, wildcards: Any) -> list[Any]:
        """The figures' own files are not `ancient`, so a redrawn figure renews the report."""
        figures = self._figures()
        drawn = [file for figure in figures for file in self.figure_files(figure)]
        return drawn + self.study.cached(cached_inputs(self.plan, figures))

    @property
    def report_outputs(self) -> list[Any]:
        tables = _marked(self._paths("claims.csv", "context.csv"), "Claims")
        return self._paths(self.plan.report_stamp, "report.html") + tables

    @property
    def _targets(self) -> set[str]:
        return set(self.study.workflow.dag_settings.targets)

    def _figures(self) -> list[Figure]:
        return wanted_figures(self.plan, self._targets)

    def _asked(self) -> list[Figure]:
        """Those with runs that the targets need, for their own sake or the report's."""
        every = not self._targets or self._targets & {"figures", "report"}
        return [f for f in self._figures() if f.runs and (every or f.name in self._targets)]

    def _paths(self, *files: str) -> list[str]:
        return [self.study.path(file) for file in files]


def _marked(files: list[str], category: str) -> list[Any]:
    """For `snakemake --report`."""
    return [report(f, category=category, labels={"File": f.rpartition("/")[2]}) for f in files]
