"""Finding the classes and files of an image data set."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pipeline.corpus import cifar
from pipeline.corpus.contents import content_stamp
from pipeline.corpus.files import as_text, entries, pictures
from pipeline.errors import UserError
from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.schema import Settings

INATURALIST_LISTS = {"train": "train2019.json", "test": "val2019.json"}
"""The competition's test labels were never published, so its validation images are scored."""


@dataclass(frozen=True)
class ImageSet:
    """What planning needs to know of an image data set."""

    layout: Literal["cifar-100", "folders", "inaturalist"]
    title: str
    classes: tuple[str, ...]
    stamp: str
    path: Path | None = None
    """None for CIFAR-100 where it has to be downloaded."""
    splits: tuple[str, ...] = ("test", "train")


def find_image_sets(settings: Settings) -> dict[str, ImageSet]:
    """The sets that runs know as `images` and `inaturalist`. Without the first they use renders."""
    sets: dict[str, ImageSet] = {}
    for found in map(_recognise, settings.images):
        role = "inaturalist" if found.layout == "inaturalist" else "images"
        if role in sets:
            raise UserError("images: give one data set, or iNaturalist-2019 and one other")
        sets[role] = found
    if settings.default_images == "cifar-100":
        sets.setdefault(
            "images", ImageSet("cifar-100", "CIFAR-100", tuple(cifar.CLASSES), cifar.MD5)
        )
    return sets


def list_pictures(root: Path, layout: str) -> Iterator[tuple[str, str, str]]:
    """The class, split and path under `root` of each picture of a set that is made of files."""
    if layout == "inaturalist":
        yield from _inaturalist(root, "train")
        yield from _inaturalist(root, "test")
        return
    for split in ("train", "val", "test"):
        for folder in entries(root / split) if (root / split).is_dir() else ():
            for picture in pictures(folder.path) if folder.is_dir() else ():
                yield as_text(folder.name), split, str(Path(picture.path).relative_to(root))


def _recognise(path: Path) -> ImageSet:
    parts = [path] if path.is_file() else [path / name for name in cifar.PARTS]
    if parts := [part for part in parts if part.is_file()]:
        stamp = content_stamp(path, parts)
        return ImageSet("cifar-100", "CIFAR-100", tuple(cifar.CLASSES), stamp, path)
    lists = [path / name for name in INATURALIST_LISTS.values()]
    if all(file.is_file() for file in lists):
        species = tuple(sorted({name for name, _, _ in _inaturalist(path, "test")}))
        files = (path / file for _, _, file in list_pictures(path, "inaturalist"))
        stamp = content_stamp(path, [*lists, *filter(Path.is_file, files)])
        return ImageSet("inaturalist", "iNaturalist-2019", species, stamp, path)
    if (path / "train").is_dir() and (path / "test").is_dir():
        return _folders(path)
    for entry in entries(path):
        if entry.name.startswith("cifar-100-"):
            return _recognise(Path(entry.path))
    raise UserError(
        f"images: {path} is neither CIFAR-100, iNaturalist-2019 nor train/ and test/ folders"
    )


def _folders(root: Path) -> ImageSet:
    listed = list(list_pictures(root, "folders"))
    train, test = ({name for name, s, _ in listed if s == split} for split in ("train", "test"))
    if not train:
        raise UserError(f"images: {root / 'train'} holds no class folder with pictures")
    if train != test:
        raise UserError(
            f"images: train/ or test/ has no pictures of {', '.join(sorted(train ^ test))}"
        )
    files = fingerprint(listed, content_stamp(root, (root / path for _, _, path in listed)))
    splits = tuple(sorted({split for _, split, _ in listed}))
    return ImageSet("folders", as_text(root.name), tuple(sorted(train)), files, root, splits)


def _inaturalist(root: Path, split: str) -> Iterator[tuple[str, str, str]]:
    file = root / INATURALIST_LISTS[split]
    try:
        content = json.loads(file.read_bytes())
        paths = {image["id"]: image["file_name"] for image in content["images"]}
        for label in content["annotations"]:
            # The published lists hide the species' names, so a class is named by its number.
            yield f"species-{label['category_id']}", split, paths[label["image_id"]]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"images: {file} is not an iNaturalist-2019 list ({error})") from None
