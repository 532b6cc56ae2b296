"""Backgrounds that stand in for photographs of scenes."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def generate_background(rng: np.random.Generator, size: int) -> np.ndarray:
    """uint8 (size, size, 3): a wall or sky above a floor, with clutter, uneven light and grain.

    The scene is pale and out of focus, or its blocks would camouflage a small render of a block.
    """
    tint = rng.uniform(-20, 20, 3)

    def colours(count: int) -> np.ndarray:
        """(count, 3) in 0-255. As in photographs, they vary more in brightness than in hue."""
        muted = rng.uniform(135, 240, (count, 1)) + rng.normal(0, 12, (count, 3)) + tint
        return muted.clip(0, 255)

    horizon = rng.uniform(0.3, 0.8)
    heights = np.linspace(0, 1, size)
    stops = [0, horizon, horizon + 0.02, 1]
    column = np.stack([np.interp(heights, stops, channel) for channel in colours(4).T], axis=-1)
    image = Image.fromarray(column[:, None].repeat(size, axis=1).astype(np.uint8))

    draw = ImageDraw.Draw(image)
    count = int(rng.integers(6, 24))
    centres = np.stack([rng.random(count), rng.normal(horizon - 0.1, 0.25, count)], axis=1)
    halves = np.exp(rng.uniform(np.log(0.015), np.log(0.25), (count, 2)))
    corners = size * np.concatenate([centres - halves, centres + halves], axis=1)
    for corner, colour in zip(corners.tolist(), colours(count).astype(int).tolist(), strict=True):
        kind = rng.random()
        if kind < 0.6:
            draw.rectangle(corner, fill=tuple(colour))
        elif kind < 0.8:
            draw.ellipse(corner, fill=tuple(colour))
        else:
            end = (size * rng.random(), size * horizon)
            draw.line([tuple(corner[:2]), end], fill=tuple(colour), width=max(1, size // 48))

    image = image.filter(ImageFilter.GaussianBlur(size / 32))
    light = 1 + _blotches(rng, size, 4, 0.1) + _blotches(rng, size, 20, rng.uniform(0.005, 0.02))
    grain = rng.normal(0, rng.uniform(1, 3), (size, size))
    return (np.asarray(image) * light[..., None] + grain[..., None]).clip(0, 255).astype(np.uint8)


def _blotches(rng: np.random.Generator, size: int, cells: int, spread: float) -> np.ndarray:
    """Smooth noise (size, size) about 0, with `cells` features along each side."""
    coarse = Image.fromarray(rng.normal(0, spread, (cells, cells)).astype(np.float32))
    return np.asarray(coarse.resize((size, size), Image.Resampling.BICUBIC))
