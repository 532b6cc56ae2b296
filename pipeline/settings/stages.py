"""What is made of each mesh: views, renders and SDF samples."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from pipeline.settings.section import Section

MAX_VIEW_PIXELS = 2**28
"""Of all of an object's views, whose maps are in memory together at 15 bytes a pixel."""


class ViewSettings(Section):
    """The views that sketches and RGB renders share."""

    count: int = Field(default=25, ge=1, le=1000)
    """Views of each object."""
    size: int = Field(default=256, ge=16, le=2048)
    """Side of a view, in pixels."""
    normals: Literal["flat", "smooth"] = "flat"
    """Whether a sketch has each face's own normal, or blends them across edges of under 30°."""

    @model_validator(mode="after")
    def _fit_in_memory(self) -> Self:
        if self.count * self.size**2 > MAX_VIEW_PIXELS:
            most = MAX_VIEW_PIXELS // self.size**2
            raise ValueError(f"at size {self.size} the limit is {most} views, not {self.count}")
        return self


class RgbSettings(Section):
    """Cycles."""

    samples: PositiveInt = 16
    """Paths per pixel."""
    denoise: bool = True
    """Whether Open Image Denoise runs on each view."""


class SdfSettings(Section):
    """SDF samples and the true surface."""

    backend: Literal["flood", "mesh-to-sdf"] = "flood"
    """What computes signed distances."""
    samples: int = Field(default=32_768, ge=1, le=10_000_000)
    """SDF samples per object."""
    surface_points: int = Field(default=100_000, ge=1, le=10_000_000)
    """Points on the outer surface per object: the truth for scoring."""
    shortfall: Literal["outside", "inside"] = "outside"
    """Where the deep samples go that a thin shape has no room for: as far out, or less deep."""
    resolution: int = Field(default=256, ge=32, le=512)
    """The flood's voxels have side 1.2 / resolution. Gaps of about four voxels are closed."""
