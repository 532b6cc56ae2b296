"""A picture file of any size and kind, as a square view like those that networks train on."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pipeline.corpus.builtin.scenery import generate_background
from pipeline.errors import UserError
from pipeline.formats.limits import MAX_TEXTURE_PIXELS
from pipeline.formats.pictures import DAMAGE, as_rgba, open_picture
from pipeline.seeding import generator

LARGEST = 2048
"""Pixels a side: the most that a stored view can have."""
TYPICAL_SPAN, SPANS, OFF_CENTRE = 0.6, (0.2, 0.85), 0.15
"""How much of a rendered view an object spans, and how far from its centre the object may lie."""


def read_photograph(path: Path) -> np.ndarray:
    """uint8 (S, S, 4), upright. It is padded to a square, never cropped."""
    picture = _decoded(path)
    solid = picture.getchannel("A").point(lambda alpha: 255 * (alpha > 16))
    if not (box := solid.getbbox()):
        raise UserError(f"{path} is wholly transparent")
    is_cut_out = solid.getextrema()[0] == 0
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


def _decoded(path: Path) -> Image.Image:
    try:
        with open_picture(path) as picture:
            picture.draft(None, (LARGEST, LARGEST))
            if picture.width * picture.height > MAX_TEXTURE_PIXELS:
                raise ValueError(f"the limit is {MAX_TEXTURE_PIXELS:,} pixels")
            ImageOps.exif_transpose(picture, in_place=True)
            return as_rgba(picture)
    except (*DAMAGE, Image.DecompressionBombError) as error:
        raise UserError(f"{path} cannot be read as a picture ({error})") from None


def _framed_like_a_view(box: tuple[int, int, int, int], width: int, height: int) -> bool:
    corners = np.reshape(box, (2, 2)) / width
    centred = np.abs(corners.mean(axis=0) - 0.5).max() <= OFF_CENTRE
    return width == height and centred and SPANS[0] <= np.ptp(corners, axis=0).max() <= SPANS[1]


def _rim_colour(picture: Image.Image) -> tuple[int, ...]:
    pixels = np.asarray(picture)
    rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return tuple(map(int, np.median(rim, axis=0)))
