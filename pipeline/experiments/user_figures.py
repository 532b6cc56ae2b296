"""A config's figures, and one for each of its runs that no figure shows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from pipeline.errors import UserError
from pipeline.experiments.figures import Figure, panel
from pipeline.experiments.metrics import metrics_of
from pipeline.experiments.runs import Run
from pipeline.experiments.sweeps import curve_label
from pipeline.experiments.user_runs import UserRuns, check_name, name_on, on_schedule
from pipeline.settings.code import strings_in
from pipeline.settings.declarations import UserFigure, UserRun, about

RULES = frozenset(
    "figures dataset builtin_corpus sketch_views rgb_views sdf_samples backgrounds list_objects "  # noqa: SIM905
    "image_set download_cifar imagenet_weights train train_and_score evaluate score_tables "
    "analyse analyse_features report write_report claims retry_sketch retry_rgb retry_sdf "
    "benchmark_seed".split()
)
"""A figure becomes a rule, so it cannot have the name of one."""


class UserFigures:
    """The paper's figures and a user's."""

    def __init__(self, paper: Mapping[str, Figure], given: UserRuns) -> None:
        self.given, self.settings, self.figures = given, given.settings, dict(paper)
        self._plotted: dict[str, list[str]] = {}
        """The metrics that the paper plots for each of its runs."""
        for shown in (shown for figure in paper.values() for shown in figure.panels):
            for curve in shown.curves:
                self._plotted.setdefault(curve.run.name, []).append(shown.metric)
        for name, figure in self.settings.figures.items():
            with about(f"figures.{name}"):
                self._add(name, figure, self._curves(figure.curves))
        drawn = {run for figure in self.settings.figures.values() for run in figure.curves.values()}
        for name in self.settings.runs:
            if name not in drawn:  # only what a figure shows is ever trained
                alone = UserFigure(curves={name: name})
                with about(f"runs.{name}"):
                    curves = self._references(name) | self._curves(alone.curves)
                    self._add(name.replace(".", "_").replace("+", "p"), alone, curves)

    def _curves(self, names: Mapping[str, str]) -> dict[str, Run]:
        curves = {}
        for label, name in names.items():
            for run in self.given.named(name):
                curves[curve_label(label, run.swept if name in self.settings.runs else ())] = run
        return curves

    def _references(self, name: str) -> dict[str, Run]:
        """The run that it is like, on the same schedule.

        Where the schedule is all that differs, batch training on the same data stands in.
        """
        references: dict[Run, tuple[str, Run]] = {}
        for run in (runs := self.given.named(name)):
            like = self.given.likes[run.name]
            moved = on_schedule(like, run.schedule)
            if moved != like and _unnamed(moved) == _unnamed(run):
                twin, label = self._batch(run, like)
            else:
                twin, label = self._shared(moved, like), like.name
            if twin not in runs:
                references.setdefault(twin, (label, run))
        uses = Counter(label for label, _ in references.values())
        return {
            curve_label(label, run.swept if uses[label] > 1 else ()): twin
            for twin, (label, run) in references.items()
        }

    def _batch(self, run: Run, like: Run) -> tuple[Run, str]:
        if run.schedule.kind == "batch":
            return like, like.name
        method = None if run.method == "nearest-mean" else "fine-tuning"
        batch = self.given.derive(UserRun(like=run.name, method=method, schedule="batch"), run)
        return self._shared(batch, like, "-batch"), "Batch"

    def _shared(self, run: Run, like: Run, suffix: str = "") -> Run:
        """An equal run that has a name already, or this one named after its schedule."""
        for known in [like, *self.given.runs.values()]:
            if _unnamed(known) == _unnamed(run):
                return known
        name = name_on(like, run.schedule) + suffix
        self.given.likes[name] = like
        return replace(run, name=name, swept=())

    def _add(self, name: str, given: UserFigure, curves: dict[str, Run]) -> None:
        drawing = [f"draw_{figure}" for figure in [*self.figures, *self.settings.figures]]
        check_name(name, "_-", {*self.figures, *RULES, *drawing})
        if name.lower().endswith("-table"):
            raise UserError("a figure's name cannot end in -table, as its table's file does")
        metrics = dict.fromkeys(given.metrics or self._usual_metrics(next(iter(curves.values()))))
        for run in curves.values():
            known = set(metrics_of(run, self.settings))
            for metric in metrics.keys() - known - strings_in(self.given.code.get(run.task, {})):
                raise UserError(f"{run.name} has no '{metric}', only {', '.join(sorted(known))}")
            if "held-out" in given.over and not run.scores_held_out:
                raise UserError(f"{run.name} is not scored on held-out classes")
            knows_only_seen = "accuracy" in known and not run.schedule.domains
            if "future" in given.over and (knows_only_seen or run.schedule.kind == "batch"):
                raise UserError(f"{run.name} is not scored on classes before they are taught")
        panels = (
            panel(curves, metric=metric, over=over) for metric in metrics for over in given.over
        )
        self.figures[name] = Figure(name, given.title or name, "comparison", tuple(panels))

    def _usual_metrics(self, run: Run) -> list[str]:
        return self._plotted.get(run.name) or self._usual_metrics(self.given.likes[run.name])


def _unnamed(run: Run) -> Run:
    lender = run.features_of and _unnamed(run.features_of)
    return replace(run, name="", swept=(), features_of=lender)
