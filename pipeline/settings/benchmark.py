"""What the target `benchmark` compares."""

from typing import Any, Literal, get_args

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from pipeline.settings.scoring import Every
from pipeline.settings.section import Section

Model = Literal["sdfnet", "pixelsdf", "occnet"]
Method = Literal[
    "fine-tuning", "ewc", "si", "mas", "lwf", "er", "der++", "agem", "gsmart", "gdumb", "batch"
]


class BenchmarkSettings(Section):
    """The [benchmark](methods.md#the-benchmark) of continual methods."""

    models: tuple[Model, ...] = Field(default=("sdfnet", "pixelsdf"), min_length=1)
    """Each learns viewer-centred shape from 2.5D, with single exposures."""
    methods: tuple[Method, ...] = get_args(Method)
    """Fine-tuning is always among them, since the others are compared with it."""
    steps: PositiveInt | dict[Model, PositiveInt] | None = None
    """Of each run: one number, or one for each model. Empty means those of the model's recipe."""
    exemplars: PositiveInt | None = None
    """Objects in every method's memory. Empty means `shape_experiments.exemplars`."""
    sweep: tuple[PositiveFloat, ...] = Field(default=(0.1, 1, 10), min_length=1)
    """The multiples of a method's default strength that are tried on validation objects."""
    importance_samples: PositiveInt | None = None
    """The option `samples` of EWC and MAS, which can outweigh a short exposure. Empty means 256."""
    seeds: PositiveInt | None = None
    """Empty means as many as the model's fine-tuned run has."""
    every: Every = 1
    """How often all seen classes are scored. Any other value than 1 leaves forgetting unknown."""

    @field_validator("models", "methods", "sweep", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else [value]
