"""How predictions are scored."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_validator,
)

from pipeline.geometry.conventions import THRESHOLDS
from pipeline.settings.section import Section

Every = PositiveInt | Literal["last"]


class ScoringSettings(Section):
    """How predicted shapes are meshed and scored."""

    split: Literal["test", "val"] = "test"
    """The objects that are scored. Tune on `val`."""
    objects: PositiveInt = 30
    """Objects per class, at most, in the runs over all classes."""
    core_objects: PositiveInt = 100
    """The same in the runs over the core classes."""
    held_out_objects: PositiveInt = 50
    """The same for held-out classes."""
    renders: PositiveInt = 500
    """Images per class, at most, where renders are classified or autoencoded."""
    resolution: int = Field(default=16, ge=2)
    """Cells a side of MISE's first grid."""
    refinements: int = Field(default=2, ge=0, le=5)
    """How often MISE halves them."""
    occupancy_level: float = Field(default=0.2, gt=0, lt=1)
    """The probability at which OccNet's surface lies."""
    samples: PositiveInt = 300_000
    """Points sampled on each predicted mesh."""
    thresholds: tuple[PositiveFloat, ...] = THRESHOLDS
    """F-score distances, in percent of the object's size. 1 is always among them."""
    scaling: Literal["own", "truth"] = "own"
    """Which F-score is drawn and tested: `own` is `published_fscore@1`, `truth` is `fscore@1`."""
    chamfer: Literal["last", "always"] = "last"
    """When `chamfer`, `normal_consistency` and `volume_iou` are computed, unless plotted."""
    every: Every = 1
    """Above 1, or `last`: shapes are [scored sparsely](reruns.md#scoring-less), at less cost."""
    at_every_exposure: tuple[str, ...] = ()
    """Runs that are scored in full even so. In a name, `*` stands for any text."""

    @field_validator("at_every_exposure", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value or ()

    @field_validator("thresholds")
    @classmethod
    def _with_the_headline(cls, thresholds: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted({*map(float, thresholds), 1.0}))

    @property
    def headline(self) -> str:
        """The metric of the paper's figures and claims about shapes."""
        return "published_fscore@1" if self.scaling == "own" else "fscore@1"


MetricName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][\w.@-]{0,63}$")]


class UserMetric(Section):
    """A metric of your own. `name: module:function` is short for one with only a `function`."""

    function: str
    """`module:function`; [figures](figures.md#your-own-metrics) gives its arguments."""
    of: Literal["shapes", "depth", "normals", "silhouette"] = "shapes"
    """What it scores. Every run that predicts this gets the metric."""
    better: Literal["higher", "lower"] | None = None
    """Without this, the metric has no forgetting and no verdict."""
    range: tuple[float | None, float | None] = (None, None)
    """The least and the greatest value that it can take; `null` means that there is none."""
    label: str = ""
    """For axes and tables. Empty means the metric's name."""

    @model_validator(mode="wrap")
    @classmethod
    def _may_be_just_the_function(cls, value: Any, check: Any) -> Self:
        return check({"function": value} if isinstance(value, str) else value)

    @model_validator(mode="after")
    def _range_rises(self) -> Self:
        if self.limits[0] >= self.limits[1]:
            raise ValueError("a range goes from the least value to the greatest")
        return self

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.range
        return -math.inf if low is None else low, math.inf if high is None else high

    @property
    def worst(self) -> float:
        """What an empty prediction scores: NaN, and so nothing, if the range has no worst end."""
        end = self.range[self.better == "lower"] if self.better else None
        return math.nan if end is None else end
