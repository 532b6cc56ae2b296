"""The benchmark: each method on each model, with equal steps, equal memory and one sweep."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import get_args

from pipeline.corpus.corpus import Corpus
from pipeline.experiments.figures import Figure
from pipeline.experiments.methods import BUILT_IN_METHODS, completed_options
from pipeline.experiments.runs import Options, PaperRuns, Run
from pipeline.settings.benchmark import Method, Model
from pipeline.settings.schema import Settings

BENCHMARK = Figure("benchmark", "Continual methods compared", "benchmark", stages=("sdf", "sketch"))
STRENGTHS = {
    "ewc": "strength",
    "si": "strength",
    "mas": "strength",
    "lwf": "strength",
    "der++": "alpha",
}
"""The option that weighs what a method adds to the loss. The other methods have none."""


@dataclass(frozen=True)
class Contender:
    """One method on one model."""

    model: Model
    method: Method
    like: Run
    """The study's run of this model on the same schedule."""
    candidates: Mapping[float, Run]
    """By multiple of the default strength. A method without a strength has only the multiple 1."""

    @property
    def name(self) -> str:
        return f"{self.model}-{self.method}"

    @property
    def is_swept(self) -> bool:
        return len(self.candidates) > 1

    def strength(self, multiple: float) -> float:
        return self.candidates[multiple].options.get(STRENGTHS.get(self.method, ""), math.nan)


def contenders(settings: Settings, corpus: Corpus) -> Iterator[Contender]:
    """Model by model, with fine-tuning first."""
    runs, wanted = PaperRuns(settings), settings.benchmark
    exemplars = wanted.exemplars or settings.shape_experiments.exemplars
    methods = [name for name in get_args(Method) if name in ("fine-tuning", *wanted.methods)]
    for model in dict.fromkeys(wanted.models):
        single, batch = (runs.field(model, "2.5d", schedule) for schedule in ("single", "batch"))
        steps = wanted.steps.get(model) if isinstance(wanted.steps, dict) else wanted.steps
        recipe = single.recipe.but(
            steps=steps or single.recipe.steps or _batch_steps(batch, corpus)
        )
        for method in methods:
            like = batch if method == "batch" else single
            run = replace(like, name=f"benchmark-{model}-{method}", recipe=recipe)
            if method != "batch":
                remembers = BUILT_IN_METHODS[method].exemplars
                run = replace(run, method=method, exemplars=exemplars * remembers)
            if method in ("ewc", "mas") and wanted.importance_samples:
                run = replace(run, options=Options(samples=wanted.importance_samples))
            candidates = _sweep(run, wanted.sweep) if method in STRENGTHS else {1.0: run}
            yield Contender(model, method, like, candidates)


def best_multiple(scores: Mapping[float, float]) -> float:
    """The one with the highest score. Of equals, the one nearest to the default strength."""
    ranked = sorted(scores, key=lambda multiple: abs(math.log(multiple)))
    return max(ranked, key=lambda m: -math.inf if math.isnan(scores[m]) else scores[m])


def _sweep(run: Run, multiples: tuple[float, ...]) -> dict[float, Run]:
    option = STRENGTHS[run.method]
    default = completed_options(run)[option]
    values = {float(multiple): float(f"{multiple * default:g}") for multiple in sorted(multiples)}
    return {
        multiple: replace(
            run, name=f"{run.name}-{value:g}", options=Options(run.options | {option: value})
        )
        for multiple, value in values.items()
    }


def _batch_steps(run: Run, corpus: Corpus) -> int:
    """What the recipe's epochs come to over all training objects."""
    objects = sum(o.split == "train" for name in corpus.classes for o in corpus.by_class[name])
    return max(1, math.ceil(run.recipe.epochs * objects / run.recipe.batch_size))
