"""The built-in methods, as far as a config can be checked against them without importing torch."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from pipeline.experiments.runs import Run
from pipeline.settings.recipes import ClassifierRecipe
from pipeline.settings.section import Section


class ReplayOptions(Section):
    replay: float = Field(default=1, gt=0, le=16)
    """Exemplars in a step for each of the exposure's own items."""


class DarkReplayOptions(ReplayOptions):
    alpha: NonNegativeFloat = 0.3
    """Weight of the distance from the exemplars' stored outputs."""
    beta: NonNegativeFloat = 1
    """Weight of the task's loss on exemplars."""


class PenaltyOptions(Section):
    strength: NonNegativeFloat
    """Weight of the penalty beside the task's loss."""


class ElasticOptions(PenaltyOptions):
    gamma: float = Field(default=1, ge=0, le=1)
    """The share of the earlier exposures' importance that each exposure keeps."""
    samples: PositiveInt = 256
    """Samples that an exposure's importance is measured on."""


class SynapticOptions(PenaltyOptions):
    xi: PositiveFloat = 0.1
    """Bounds the importance of a weight that has hardly moved."""


class MemoryAwareOptions(PenaltyOptions):
    samples: PositiveInt = 256
    """Samples that an exposure's importance is measured on."""


class DistillingOptions(PenaltyOptions):
    temperature: PositiveFloat = 2
    """Softens the outputs that are logits."""


class Strengths(NamedTuple):
    """Defaults by what a network predicts, since that sets the size of its outputs and gradients.

    docs/methods.md says how they were chosen.
    """

    classes: float
    shapes: float
    """Signed distances and points."""
    occupancy: float
    pictures: float
    """Depth, normals and pixels."""
    silhouettes: float

    def of(self, run: Run) -> float:
        if isinstance(run.recipe, ClassifierRecipe):
            return self.classes
        if "occupancy" in run.outputs:
            return self.occupancy
        if "silhouette" in run.outputs:
            return self.silhouettes
        return self.shapes if {"sdf", "points"} & {*run.outputs} else self.pictures


@dataclass(frozen=True)
class BuiltIn:
    exemplars: bool
    """It needs exemplars if so, and has no use for any if not."""
    options: type[Section] = Section
    strengths: Strengths | None = None
    classifiers_only: bool = False


BUILT_IN_METHODS = {
    "fine-tuning": BuiltIn(exemplars=False),
    "exemplars": BuiltIn(exemplars=True),
    "gsmart": BuiltIn(exemplars=True),
    "gdumb": BuiltIn(exemplars=True),
    "er": BuiltIn(exemplars=True, options=ReplayOptions),
    "der++": BuiltIn(exemplars=True, options=DarkReplayOptions),
    "agem": BuiltIn(exemplars=True, options=ReplayOptions),
    "ewc": BuiltIn(
        exemplars=False, options=ElasticOptions, strengths=Strengths(30, 1e4, 1e4, 300, 300)
    ),
    "si": BuiltIn(
        exemplars=False, options=SynapticOptions, strengths=Strengths(30, 100, 100, 10, 10)
    ),
    "mas": BuiltIn(
        exemplars=False, options=MemoryAwareOptions, strengths=Strengths(0.2, 30, 0.2, 3, 0.01)
    ),
    "lwf": BuiltIn(exemplars=False, options=DistillingOptions, strengths=Strengths(10, 1, 1, 1, 1)),
    "yass": BuiltIn(exemplars=True, classifiers_only=True),
    "icarl": BuiltIn(exemplars=True, classifiers_only=True),
    "e2eil": BuiltIn(exemplars=True, classifiers_only=True),
    "bic": BuiltIn(exemplars=True, classifiers_only=True),
    "nearest-mean": BuiltIn(exemplars=True, classifiers_only=True),
}


def completed_options(run: Run) -> dict[str, Any]:
    """Its options, with a built-in method's own checked and filled in. Others may be a model's."""
    if not (method := BUILT_IN_METHODS.get(run.method)):
        return run.options
    defaults = {"strength": method.strengths.of(run)} if method.strengths else {}
    given = {key: run.options[key] for key in method.options.model_fields if key in run.options}
    return run.options | method.options.checked(**defaults | given).model_dump()
