"""PixelSDF, our own pixel-aligned model. docs/pixelsdf.md describes it."""

from pipeline.learning.networks.pixelsdf.network import PixelSDF

__all__ = ["PixelSDF"]
