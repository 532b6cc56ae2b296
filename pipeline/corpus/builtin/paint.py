"""Colours and textures of the built-in objects. Neither depends on the class."""

import colorsys

import numpy as np
from numpy.random import Generator

from pipeline.corpus.builtin.primitives import Finish

TEXTURE_SIZE = 32


def palette(rng: Generator) -> dict[Finish, np.ndarray]:
    """An RGB colour (3,) in 0-1 for each finish."""
    hue = rng.random()

    def colour(
        hue: float, saturation: tuple[float, float], value: tuple[float, float]
    ) -> np.ndarray:
        return np.array(colorsys.hsv_to_rgb(hue % 1, rng.uniform(*saturation), rng.uniform(*value)))

    return {
        "body": colour(hue, (0.25, 0.9), (0.45, 0.95)),
        "trim": colour(hue + rng.choice([0, 0.08, 0.5]), (0.1, 0.8), (0.3, 0.9)),
        "dark": colour(hue, (0, 0.3), (0.08, 0.22)),
        "light": colour(rng.random(), (0, 0.25), (0.8, 0.95)),
        "glass": colour(rng.uniform(0.52, 0.64), (0.4, 0.8), (0.3, 0.75)),
    }


def texture(rng: Generator, colour: np.ndarray) -> np.ndarray:
    """uint8 (TEXTURE_SIZE, TEXTURE_SIZE, 3): grain, stripes or checks in shades of `colour`."""
    rows, columns = np.indices((TEXTURE_SIZE, TEXTURE_SIZE))
    period = rng.choice([2, 4, 8])
    patterns = [
        rng.random(TEXTURE_SIZE)[rows],
        columns // period,
        rows // period + columns // period,
    ]
    shade = 1 - rng.uniform(0.2, 0.45) * (patterns[rng.integers(len(patterns))] % 2)
    return np.round(255 * shade[..., None] * colour).astype(np.uint8)
