"""A picture of any size and kind, as a square view like those that networks train on."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from pipeline.corpus.builtin.scenery import generate_background
from pipeline.errors import UserError
from pipeline.formats.limits import MAX_TEXTURE_PIXELS
from pipeline.formats.pictures import DAMAGE, as_rgba, eight_bits, open_picture
from pipeline.prediction.cutouts import is_solid, without_residue
from pipeline.seeding import generator

LARGEST = 2048
"""Pixels a side: the most that a stored view can have."""
TYPICAL_SPAN, SPANS, OFF_CENTRE = 0.6, (0.2, 0.85), 0.15
"""How much of a rendered view an object spans, and how far from its centre the object may lie."""
LEAST_CLEAR = 0.01
"""A picture with a smaller share of transparent pixels is a photograph, and not a cut-out."""


def read_photograph(source: Path | Image.Image | np.ndarray) -> np.ndarray:
    """uint8 (S, S, 4), upright. It is padded to a square, never cropped."""
    name = source if isinstance(source, Path) else "The input"
    try:
        picture = _decoded(source)
    except (*DAMAGE, Image.DecompressionBombError) as error:
        raise UserError(f"{name} cannot be read as a picture ({error})") from None
    solid = is_solid(np.asarray(picture)[..., 3])
    if not solid.any():
        raise UserError(f"{name} is wholly transparent")
    if is_cut_out := solid.mean() < 1 - LEAST_CLEAR:
        picture = Image.fromarray(without_residue(np.asarray(picture)))
        solid = is_solid(np.asarray(picture)[..., 3])
    box: Any = Image.fromarray(solid).getbbox()
    span = 1.0
    if is_cut_out and not _framed_like_a_view(box, *picture.size):
        picture, span = picture.crop(box), TYPICAL_SPAN
    picture.thumbnail((int(span * LARGEST),) * 2)
    side = round(max(picture.size) / span)
    square = Image.new("RGBA", (side, side), (0, 0, 0, 0) if is_cut_out else _rim_colour(picture))
    square.paste(picture, ((side - picture.width) // 2, (side - picture.height) // 2))
    return np.asarray(square)


def any_background(size: int) -> np.ndarray:
    """Networks never saw an object without a scene behind it."""
    return generate_background(generator("backgrounds"), size)


def _decoded(source: Path | Image.Image | np.ndarray) -> Image.Image:
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Path):
        with open_picture(source) as opened:
            opened.draft(None, (LARGEST, LARGEST))
            return _decoded(opened)
    if source.width * source.height > MAX_TEXTURE_PIXELS:
        raise ValueError(f"the limit is {MAX_TEXTURE_PIXELS:,} pixels")
    is_turned = source.getexif().get(ExifTags.Base.Orientation, 1) != 1
    return as_rgba(ImageOps.exif_transpose(source) if is_turned else source)


def _from_array(pixels: np.ndarray) -> Image.Image:
    """From (H, W), or from up to four channels, last as in numpy or first as in torch."""
    if pixels.ndim == 3 and pixels.shape[0] <= 4 < pixels.shape[2]:
        pixels = np.moveaxis(pixels, 0, 2)
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    if pixels.ndim != 3 or pixels.shape[2] > 4 or min(pixels.shape[:2]) <= 4:
        raise ValueError(f"its shape is {pixels.shape}, and not (height, width, channels)")
    if pixels.dtype.kind not in "buif" or not pixels.min() >= 0:
        raise ValueError("its values must be numbers from 0 up")
    if pixels.dtype != np.uint8:
        pixels = eight_bits(pixels)
    return _decoded(Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels))


def _framed_like_a_view(box: tuple[int, int, int, int], width: int, height: int) -> bool:
    corners = np.reshape(box, (2, 2)) / width
    centred = np.abs(corners.mean(axis=0) - 0.5).max() <= OFF_CENTRE
    return width == height and centred and SPANS[0] <= np.ptp(corners, axis=0).max() <= SPANS[1]


def _rim_colour(picture: Image.Image) -> tuple[int, ...]:
    pixels = np.asarray(picture)
    rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return tuple(map(int, np.median(rim, axis=0)))
