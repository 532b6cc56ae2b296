"""The built-in methods, as far as a config can be checked against them without importing torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from pipeline.settings.section import Section


class ReplayOptions(Section):
    replay: float = Field(default=1, gt=0, le=16)
    """Exemplars in a step for each of the exposure's own items."""


class DarkReplayOptions(ReplayOptions):
    alpha: NonNegativeFloat = 0.1
    """Weight of the distance from the exemplars' stored outputs."""
    beta: NonNegativeFloat = 0.5
    """Weight of the task's loss on exemplars."""


class ElasticOptions(Section):
    strength: NonNegativeFloat = 100
    """The paper's lambda."""
    gamma: float = Field(default=1, ge=0, le=1)
    """The share of the earlier exposures' importance that each exposure keeps."""
    samples: PositiveInt = 256
    """Samples that an exposure's importance is measured on."""


class SynapticOptions(Section):
    strength: NonNegativeFloat = 1
    """The paper's c."""
    xi: PositiveFloat = 0.1
    """Bounds the importance of a weight that has hardly moved."""


class MemoryAwareOptions(Section):
    strength: NonNegativeFloat = 1
    """The paper's lambda."""
    samples: PositiveInt = 256
    """Samples that an exposure's importance is measured on."""


class DistillingOptions(Section):
    strength: NonNegativeFloat = 1
    """The paper's lambda."""
    temperature: PositiveFloat = 2
    """Softens the outputs that are logits."""


@dataclass(frozen=True)
class BuiltIn:
    exemplars: bool
    """It needs exemplars if so, and has no use for any if not."""
    options: type[Section] = Section
    classifiers_only: bool = False


BUILT_IN_METHODS = {
    "fine-tuning": BuiltIn(exemplars=False),
    "exemplars": BuiltIn(exemplars=True),
    "gsmart": BuiltIn(exemplars=True),
    "gdumb": BuiltIn(exemplars=True),
    "er": BuiltIn(exemplars=True, options=ReplayOptions),
    "der++": BuiltIn(exemplars=True, options=DarkReplayOptions),
    "agem": BuiltIn(exemplars=True, options=ReplayOptions),
    "ewc": BuiltIn(exemplars=False, options=ElasticOptions),
    "si": BuiltIn(exemplars=False, options=SynapticOptions),
    "mas": BuiltIn(exemplars=False, options=MemoryAwareOptions),
    "lwf": BuiltIn(exemplars=False, options=DistillingOptions),
    "yass": BuiltIn(exemplars=True, classifiers_only=True),
    "icarl": BuiltIn(exemplars=True, classifiers_only=True),
    "e2eil": BuiltIn(exemplars=True, classifiers_only=True),
    "bic": BuiltIn(exemplars=True, classifiers_only=True),
    "nearest-mean": BuiltIn(exemplars=True, classifiers_only=True),
}


def with_defaults(method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """`options`, with a built-in method's own checked and filled in. The rest may be a model's."""
    own = BUILT_IN_METHODS[method].options if method in BUILT_IN_METHODS else Section
    given = {key: value for key, value in options.items() if key in own.model_fields}
    return {**options, **own.checked(**given).model_dump()}
