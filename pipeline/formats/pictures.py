"""Picture files of any kind and bit depth, as eight bits a channel."""

import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

# Listed because Pillow hands some other formats, such as EPS, to outside programs.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM", "DDS", "PSD", "TGA")
DAMAGE = (OSError, ValueError, SyntaxError)
"""What Pillow raises for a file that it cannot decode."""
_BITS_PER_SAMPLE = 258


def open_picture(source: Path | BinaryIO) -> Image.Image:
    """By its content, whatever its suffix. The caller bounds its size, before it is decoded."""
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        return Image.open(source, formats=FORMATS)


def as_rgba(picture: Image.Image) -> Image.Image:
    """Pillow's own conversion would clip grey of more than eight bits to white, or to black."""
    if not picture.mode.startswith(("I", "F")):
        return picture.convert("RGBA")
    values = np.asarray(picture)
    if getattr(picture, "tag_v2", {}).get(_BITS_PER_SAMPLE) == (12,):
        values = values << 4
    grey = eight_bits(
        values.astype(np.uint16) if (picture.format, picture.mode) == ("PPM", "I") else values
    )
    alpha = np.uint8(255) * (values != picture.info.get("transparency"))
    return Image.fromarray(np.dstack([grey, grey, grey, alpha]))


def eight_bits(values: np.ndarray) -> np.ndarray:
    """Only 16 bits have an agreed white. Wider types hold numbers of any of the usual ranges."""
    if values.dtype.str[1:] == "u2":
        return (values >> 8).astype(np.uint8)
    values = np.nan_to_num(values, posinf=0)
    if values.dtype.kind in "bf" and values.max() < 2:
        return (values * 255.0).round().clip(0, 255).astype(np.uint8)
    white = next((1 << bits for bits in (8, 16) if values.max() < 1 << bits), 1 << 31)
    return (values * (256 / white)).clip(0, 255).astype(np.uint8)
