"""Decoding a model's textures. One that is missing or damaged costs only itself."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.formats import limits
from pipeline.formats.finding import Finder, name_parts
from pipeline.formats.pictures import DAMAGE, as_rgba, open_picture

MAX_SIDE = 2048  # Blender is handed 16 bytes a texel, and views show far less detail.


class Textures:
    """Those of one model. Each is decoded once, and counts against the model's limit."""

    def __init__(self) -> None:
        self.finder = Finder()
        self._budget = limits.TextureBudget()
        self._decoded: dict[tuple[Path | bytes, bool], np.ndarray | None] = {}
        self._missing: set[str] = set()

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(sorted(self._missing))

    def read(
        self, name: bytes | str, source: Path | bytes | None, *, opaque: bool = False
    ) -> np.ndarray | None:
        """uint8 (H, W, 4) from the file or content found for `name`, if that is a picture."""
        pixels = None
        if source:
            key = (source.resolve() if isinstance(source, Path) else source, opaque)
            if key not in self._decoded:
                self._decoded[key] = self._decode(*key)
            pixels = self._decoded[key]
        if pixels is None:
            self.report(name)
        return pixels

    def report(self, name: bytes | str) -> None:
        """Note a file that is missing. A name that ends in a slash never meant one."""
        if last := name_parts(name)[-1]:
            self._missing.add(os.fsencode(last).decode(errors="replace")[:100])

    def spend(self, pixels: int) -> None:
        self._budget.spend(pixels)

    def admit(self, source: Path | bytes) -> Image.Image | None:
        """A picture that is counted and not yet decoded; None if Pillow does not know its kind."""
        # Pillow reports damage as an OSError, as a disk does, so the reading is kept apart.
        content = limits.read_bytes(source) if isinstance(source, Path) else source
        try:
            picture = open_picture(io.BytesIO(content))
        except Image.DecompressionBombError:
            raise limits.oversized_texture() from None
        except DAMAGE:
            return None
        self.spend(picture.width * picture.height)
        return picture

    def _decode(self, source: Path | bytes, opaque: bool) -> np.ndarray | None:
        if (picture := self.admit(source)) is None:
            return None
        try:
            picture = as_rgba(picture)
        except DAMAGE:
            return None
        if opaque:
            picture.putalpha(255)
        picture.thumbnail((MAX_SIDE, MAX_SIDE))
        return np.array(picture)
