"""From a config's declarations to runs and figures that are like any of the paper's."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from pipeline.errors import UserError
from pipeline.experiments.figures import Figure, panel
from pipeline.experiments.metrics import metrics_of
from pipeline.experiments.runs import CLASSIFIER_METHODS, GENERAL_METHODS, Options, Run, for_method
from pipeline.settings.code import Sources, strings_in
from pipeline.settings.declarations import OwnFigure, OwnRun
from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.load import overlay
from pipeline.settings.recipes import ClassifierRecipe, Recipe
from pipeline.settings.schema import Settings
from pipeline.settings.section import unknown

RULES = frozenset(
    "figures dataset builtin_corpus sketch_views rgb_views sdf_samples backgrounds list_objects "  # noqa: SIM905
    "image_set download_cifar imagenet_weights train train_and_score evaluate score_tables "
    "analyse analyse_features report write_report claims".split()
)
"""A figure becomes a rule, so it cannot have the name of one."""


class Extension:
    """The paper's figures and a user's. `code` holds the sources of each `module:object`."""

    def __init__(
        self, settings: Settings, paper: Mapping[str, Figure], code: Mapping[str, Sources]
    ) -> None:
        self.settings, self.code, self.figures = settings, code, dict(paper)
        self.runs: dict[str, Run] = {}
        self.plotted: dict[str, list[str]] = {}
        """The metrics that the paper plots for each run, or for the run that it is like."""
        for shown in (shown for figure in paper.values() for shown in figure.panels):
            for curve in shown.curves:
                self.runs[curve.run.name] = curve.run
                self.plotted.setdefault(curve.run.name, []).append(shown.metric)
        for name, run in settings.runs.items():
            with about(f"runs.{name}"):
                self.runs[name], self.plotted[name] = self._run(name, run), self.plotted[run.like]
        for name, figure in settings.figures.items():
            with about(f"figures.{name}"):
                self.figures[name] = self._figure(name, figure)
        drawn = {name for figure in settings.figures.values() for name in figure.curves.values()}
        for name, run in settings.runs.items():
            if name not in drawn:  # only what a figure shows is ever trained
                pair = OwnFigure(curves={run.like: run.like, name: name})
                with about(f"runs.{name}"):
                    alone = self._figure(name.replace(".", "_"), pair)
                self.figures[alone.name] = alone

    def _run(self, name: str, own: OwnRun) -> Run:
        _check_name(name, "._-", self.runs)
        like = self._named(own.like)
        with about("recipe"):
            recipe = self._recipe(like, own)
        run = replace(
            like,
            name=name,
            task=own.model or like.task,
            method=own.method or like.method,
            recipe=recipe,
            options=Options(like.options | own.options),
        )
        if (own.exemplars, own.exemplars_per_class) != (None, None):
            if own.exemplars and own.exemplars_per_class:
                raise UserError("give exemplars or exemplars_per_class, not both")
            total, each = own.exemplars or 0, own.exemplars_per_class or 0
            run = replace(run, exemplars=total, exemplars_per_class=each)
        if run.method not in self.code:
            _check_method(run, own, classifies="accuracy" in self.plotted[own.like])
        sources = self._sources(run)
        for key in own.options.keys() - strings_in(sources):
            raise UserError(f"options: neither its method nor its model mentions '{key}'")
        digests = {module: source.digest for module, source in sources.items()}
        return replace(run, code=fingerprint(digests) if digests else "")

    def _recipe(self, like: Run, own: OwnRun) -> Recipe:
        settings, values = self.settings, like.recipe.model_dump()
        if isinstance(like.recipe, ClassifierRecipe):
            section = settings.render_classifier if like.data == "renders" else settings.classifier
            values["gdumb_steps"] = section.gdumb_steps
        recipe = like.recipe.checked(**overlay(values, own.recipe))
        settings.check_samples(recipe)
        if isinstance(recipe, ClassifierRecipe):
            return for_method(recipe, own.method or like.method)
        return recipe

    def _figure(self, name: str, own: OwnFigure) -> Figure:
        drawing = [f"draw_{figure}" for figure in [*self.figures, *self.settings.figures]]
        _check_name(name, "_-", {*self.figures, *RULES, *drawing})
        curves = {label: self._named(run) for label, run in own.curves.items()}
        metrics = dict.fromkeys(own.metrics or self.plotted[next(iter(own.curves.values()))])
        for run in curves.values():
            known = set(metrics_of(run, self.settings))
            for metric in metrics.keys() - known - strings_in(self.code.get(run.task, {})):
                raise UserError(f"{run.name} has no '{metric}', only {', '.join(sorted(known))}")
            if "held-out" in own.over and not run.scores_held_out:
                raise UserError(f"{run.name} is not scored on held-out classes")
            if "future" in own.over and ("accuracy" in known or run.schedule.kind == "batch"):
                raise UserError(f"{run.name} is not scored on classes before they are taught")
        panels = (
            panel(curves, metric=metric, over=over) for metric in metrics for over in own.over
        )
        return Figure(name, own.title or name, "comparison", tuple(panels))

    def _named(self, name: str) -> Run:
        if name not in self.runs:
            raise UserError(unknown("run", name, self.runs))
        return self.runs[name]

    def _sources(self, run: Run) -> Sources:
        return {**self.code.get(run.task, {}), **self.code.get(run.method, {})}


@contextmanager
def about(key: str) -> Iterator[None]:
    """Say where in the config an error lies."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{key}: {str(error).removeprefix('config: ')}") from None


def _check_name(name: str, marks: str, taken: Collection[str]) -> None:
    if not re.fullmatch(f"[A-Za-z][A-Za-z0-9{marks}]{{0,63}}", name):
        raise UserError(
            f"a name starts with a letter and has up to 64 letters, digits and {' '.join(marks)}"
        )
    if name.lower() in {other.lower() for other in taken}:  # some file systems ignore case
        raise UserError(f"the name '{name}' is taken; choose another")


def _check_method(run: Run, own: OwnRun, *, classifies: bool) -> None:
    """Of a built-in method."""
    if run.method in CLASSIFIER_METHODS and not classifies:
        raise UserError(f"the method {run.method} is for classifiers")
    if run.method not in GENERAL_METHODS + CLASSIFIER_METHODS:
        raise UserError(unknown("method", run.method, GENERAL_METHODS + CLASSIFIER_METHODS))
    remembers = run.exemplars or run.exemplars_per_class
    if run.method == "fine-tuning" and (own.exemplars or own.exemplars_per_class):
        raise UserError("fine-tuning keeps no exemplars; name a method that does")
    if own.method not in (None, "fine-tuning") and not remembers:
        raise UserError(f"the method {run.method} needs exemplars")
