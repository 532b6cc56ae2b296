"""Decoding textures. A damaged one costs only itself."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.formats import limits

# Listed because Pillow hands some other formats, such as EPS, to outside programs.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "DDS", "PSD", "TGA")


def read_texture(path: Path, budget: limits.TextureBudget | None = None) -> np.ndarray | None:
    """uint8 (H, W, 4), decoded by content and not by suffix; None if it is not an image."""
    # Pillow reports damage as an OSError, as a disk does, so the reading is kept apart.
    content = io.BytesIO(limits.read_bytes(path))
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(content, formats=FORMATS) as image,
        ):
            return texture_pixels(image, budget)
    except Image.DecompressionBombError:
        raise limits.oversized_texture() from None
    except (OSError, ValueError, SyntaxError):
        return None


def texture_pixels(
    image: Image.Image, budget: limits.TextureBudget | None = None
) -> np.ndarray | None:
    """uint8 (H, W, 4) of an opened image; None if its pixels are damaged."""
    (budget or limits.TextureBudget()).spend(image.width * image.height)
    try:
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return np.array(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError):
        return None
