"""What is made of each mesh: views, renders and SDF samples."""

from typing import Literal

from pydantic import Field, PositiveInt

from pipeline.settings.section import Section


class ViewSettings(Section):
    """The views that sketches and RGB renders share."""

    count: PositiveInt = 25
    """Views of each object."""
    size: int = Field(default=256, ge=16, le=2048)
    """Side of a view, in pixels."""


class RgbSettings(Section):
    """Cycles."""

    samples: PositiveInt = 16
    """Paths per pixel. With `denoise`, the noisiest pixels get up to twice as many."""
    denoise: bool = True
    """Whether Open Image Denoise runs on each view."""


class SdfSettings(Section):
    """SDF samples and the true surface."""

    backend: Literal["flood", "mesh-to-sdf"] = "flood"
    """What computes signed distances."""
    samples: PositiveInt = 32_768
    """SDF samples per object."""
    surface_points: PositiveInt = 100_000
    """Points on the outer surface per object: the truth for scoring."""
    resolution: int = Field(default=256, ge=32, le=512)
    """The flood's voxels have side 1.2 / resolution. Gaps of about four voxels are closed."""
