"""Image data sets and backgrounds, as square RGB pictures of one size."""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pipeline.errors import UserError
from pipeline.formats.pictures import as_rgba
from pipeline.store import formats
from pipeline.store.objects import Item, ObjectStore

MOST_CROPS = 1 << 28
"""Bytes of cropped renders that a process keeps."""


def read_picture(path: Path | str, size: int) -> np.ndarray:
    """The central square of a picture file, upright, as (size, size, 3) bytes."""
    try:
        with Image.open(path) as opened:
            opened.draft("RGB", (size, size))  # lets JPEG skip the detail that would be lost
            ImageOps.exif_transpose(opened, in_place=True)
            picture = opened if opened.mode == "RGB" else as_rgba(opened).convert("RGB")
            return np.asarray(ImageOps.fit(picture, (size, size)))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise UserError(f"{path} cannot be read as a picture ({error})") from None


def write_pictures(
    path: Path,
    size: int,
    pixels: Iterable[np.ndarray] | None,
    listing: Sequence[tuple[str, str, str]] = (),
) -> None:
    """Store pictures and the class, split and id of each. Without `pixels`, ids are file paths."""
    with formats.create(path, "pictures") as file:
        file.attrs["size"] = size
        for column, name in enumerate(("class", "split", "id") if listing else ()):
            formats.add_text(file, name, [os.fsencode(row[column]) for row in listing])
        if pixels is not None:
            stack = np.stack(list(pixels))
            file.create_dataset("pixels", data=stack, chunks=(1, size, size, 3), fletcher32=True)


class PictureStore:
    """An image data set: from memory if it was small enough to pack, else from its own files."""

    def __init__(self, path: Path, folder: Path | None) -> None:
        self._path, self._folder = path, folder
        self._items: dict[tuple[str, str], list[Item]] = {}
        self._rows: dict[Item, int] = {}
        with formats.reading(path, "pictures") as file:
            self._size = int(file.attrs["size"])
            self._pixels = file["pixels"][:] if "pixels" in file else None
            columns = (map(os.fsdecode, file[name][:]) for name in ("class", "split", "id"))
            for row, (name, split, id) in enumerate(zip(*columns, strict=True)):
                self._items.setdefault((name, split), []).append(Item(name, id))
                self._rows[Item(name, id)] = row

    def items(self, class_name: str, split: str) -> list[Item]:
        return self._items.get((class_name, split), [])

    def picture(self, item: Item, rng: np.random.Generator | None) -> dict[str, np.ndarray]:
        if self._pixels is None:
            return {"rgb": read_picture(Path(self._folder or "", item.id), self._size)}
        return {"rgb": self._pixels[self._rows[item]]}


class Renders:
    """A mesh dataset's RGB views as an image data set, with ids `<object>/<view>`."""

    def __init__(self, objects: ObjectStore) -> None:
        self.objects = objects

    def items(self, class_name: str, split: str) -> list[Item]:
        """Every object's first view, then every object's second, and so on."""
        objects, views = self.objects.items(class_name, split), range(self.objects.index.views)
        return [Item(class_name, f"{id}/{view}") for view in views for _, id in objects]

    def picture(self, item: Item, rng: np.random.Generator | None) -> dict[str, np.ndarray]:
        id, _, view = item.id.rpartition("/")
        return self.objects.render(Item(item.class_name, id), int(view), rng)


class Crops(Renders):
    """Renders as a stand-in for CIFAR: each object fills a small picture, on black."""

    def __init__(self, objects: ObjectStore, size: int) -> None:
        super().__init__(objects)
        self._cropped = lru_cache(MOST_CROPS // (3 * size**2))(partial(self._crop, size))

    def picture(self, item: Item, rng: np.random.Generator | None) -> dict[str, np.ndarray]:
        return {"rgb": self._cropped(item)}

    def _crop(self, size: int, item: Item) -> np.ndarray:
        render = Image.fromarray(super().picture(item, None)["rgba"])
        lit = Image.alpha_composite(Image.new("RGBA", render.size, "black"), render).convert("RGB")
        left, top, right, bottom = render.getbbox() or (0, 0, *render.size)
        side = max(right - left, bottom - top)
        left, top = (left + right - side) // 2, (top + bottom - side) // 2
        return np.asarray(lit.crop((left, top, left + side, top + side)).resize((size, size)))
