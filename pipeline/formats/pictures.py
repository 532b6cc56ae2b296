"""Picture files of any kind and bit depth, as eight bits a channel."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

# Listed because Pillow hands some other formats, such as EPS, to outside programs.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM", "DDS", "PSD", "TGA")
DAMAGE = (OSError, ValueError, SyntaxError)
"""What Pillow raises for a file that it cannot decode."""
_BITS_PER_SAMPLE = 258


@contextmanager
def open_picture(source: Path | BinaryIO) -> Iterator[Image.Image]:
    """By its content, whatever its suffix. The caller bounds its size, before it is decoded."""
    with (
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
        Image.open(source, formats=FORMATS) as picture,
    ):
        yield picture


def as_rgba(picture: Image.Image) -> Image.Image:
    """Pillow's own conversion would clip grey of more than eight bits to white, or to black."""
    if not picture.mode.startswith(("I", "F")):
        return picture.convert("RGBA")
    values = np.nan_to_num(np.asarray(picture), posinf=0)
    grey = (values * (256 / _full_scale(picture, values))).clip(0, 255)
    alpha = 255 * (values != picture.info.get("transparency"))
    return Image.fromarray(np.dstack([grey, grey, grey, alpha]).astype(np.uint8))


def _full_scale(picture: Image.Image, values: np.ndarray) -> int:
    """Only 12 and 16 bits have an agreed white. Wider files hold numbers of any usual range."""
    if getattr(picture, "tag_v2", {}).get(_BITS_PER_SAMPLE) == (12,):
        return 1 << 12
    if picture.mode.startswith("I;16") or (picture.mode, picture.format) == ("I", "PPM"):
        return 1 << 16
    if picture.mode == "F" and values.max() < 2:
        return 1
    return next((1 << bits for bits in (8, 16) if values.max() < 1 << bits), 1 << 31)
