"""How predictions are scored."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from pipeline.geometry.conventions import THRESHOLDS
from pipeline.settings.section import Section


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
    """`own` scales each cloud by its own extent, as published; `truth` scales both alike."""
    chamfer: Literal["last", "always"] = "last"
    """The exposures at which Chamfer distance and normal consistency are computed."""

    @field_validator("thresholds")
    @classmethod
    def _with_the_headline(cls, thresholds: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted({*map(float, thresholds), 1.0}))
