"""Colours as files give them, into the linear RGB that light is computed in."""

import numpy as np
from numpy.typing import ArrayLike

Colour = tuple[float, float, float]

WHITE: Colour = (1.0, 1.0, 1.0)


def linear(srgb: ArrayLike) -> np.ndarray:
    srgb = np.clip(srgb, 0, 1)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def srgb(linear: ArrayLike) -> np.ndarray:
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def vertex_colours(rows: np.ndarray) -> np.ndarray:
    """Linear float32 (N, 3), from sRGB rows of any type, with or without alpha."""
    rgb = np.nan_to_num(np.asarray(rows)[:, :3])
    # Some scanners write 0-255 as floats, while a 0-1 file may overshoot a little.
    is_unit = rgb.dtype.kind == "f" and rgb.max() < 2
    scale = 1 if is_unit else 65535 if rgb.dtype == np.uint16 and rgb.max() > 255 else 255
    return linear(rgb / scale).astype(np.float32)


DEFAULT_COLOUR: Colour = tuple(linear([0.7, 0.7, 0.7]).tolist())
