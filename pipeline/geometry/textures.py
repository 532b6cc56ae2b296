"""Finding and decoding the files that a model names, which it often names wrongly."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.geometry import limits

# Listed because Pillow hands some other formats, such as EPS, to outside programs.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "DDS", "PSD", "TGA")


def find_file(folder: Path, name: str) -> Path | None:
    """The file that `name` means from `folder`, whatever its slashes and letter case.

    Exporters often write a path on the author's machine, so the bare file name is tried too.
    """
    parts = name.strip('"').replace("\\", "/").split("/")
    for route in (parts, parts[-1:], ["images", parts[-1]], ["..", "images", parts[-1]]):
        try:
            path = folder
            for part in route:
                path = _child(path, part)
            if path.is_file():
                return path
        except (OSError, ValueError):
            continue
    return None


def read_texture(path: Path) -> np.ndarray | None:
    """uint8 (H, W, 4), decoded by content and not by suffix; None if it is not an image."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=FORMATS) as image,
        ):
            return texture_pixels(image)
    except Image.DecompressionBombError:
        raise limits.oversized_texture() from None
    except (OSError, ValueError, SyntaxError):
        return None


def texture_pixels(image: Image.Image) -> np.ndarray | None:
    """uint8 (H, W, 4) of an opened image; None if its pixels are damaged."""
    if image.width * image.height > limits.MAX_TEXTURE_PIXELS:
        raise limits.oversized_texture()
    try:
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return np.array(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError):
        return None


def _child(folder: Path, name: str) -> Path:
    exact = folder / name
    if exact.exists():
        return exact
    return min((p for p in folder.iterdir() if p.name.lower() == name.lower()), default=exact)
