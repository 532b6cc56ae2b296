"""Jobs that pack backgrounds and image data sets."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.corpus import cifar
from pipeline.corpus.files import pictures
from pipeline.corpus.images import list_pictures
from pipeline.errors import UserError
from pipeline.progress import progress
from pipeline.seeding import generator, stable_seed
from pipeline.store.pictures import read_picture, write_pictures
from pipeline.workflow.plan.datasets import CIFAR_ARCHIVE
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)
GENERATED_BACKGROUNDS, MOST_BACKGROUNDS = 512, 4000
MOST_PACKED = 1 << 30
"""Bytes of pixels. A larger image data set is read from its own files as it is needed."""


def build_backgrounds(plan: Plan, output: str, threads: int) -> None:
    folder, size = plan.datasets.background_folders[output], plan.study.settings.views.size
    if folder:
        pixels = list(islice(_photographs(folder, size), MOST_BACKGROUNDS))
        if not pixels:
            raise UserError(f"backgrounds: none of the pictures in {folder} can be read")
    else:
        from pipeline.corpus.builtin.scenery import generate_background

        rng = generator("backgrounds")
        pixels = [generate_background(rng, size) for _ in range(GENERATED_BACKGROUNDS)]
    write_pictures(plan.root / output, size, pixels)


def _photographs(folder: Path, size: int) -> Iterator[np.ndarray]:
    for file in sorted(pictures(folder), key=lambda file: stable_seed("photograph", file.name)):
        try:
            yield read_picture(file.path, size)
        except UserError as error:
            log.warning("Skipped: %s", error)


def build_image_set(plan: Plan, output: str, threads: int) -> None:
    found = plan.datasets.image_set_of(output)
    source = found.path or plan.root / CIFAR_ARCHIVE
    if found.layout == "cifar-100":
        parts = cifar.read_cifar(source)
        listing = [
            (cifar.CLASSES[label], split, f"{split}/{row}")
            for split, (labels, _) in parts.items()
            for row, label in enumerate(labels)
        ]
        planes = np.concatenate([pixels for _, pixels in parts.values()])
        write_pictures(plan.root / output, 32, planes, listing)
        return
    listing = list(list_pictures(source, found.layout))
    files = [source / path for _, _, path in listing]
    size = min(plan.datasets.picture_size, max(map(_side, files[:: -(-len(files) // 100)])))
    packed = None
    if found.layout != "inaturalist" and 3 * size**2 * len(files) <= MOST_PACKED:
        packed = (read_picture(file, size) for file in progress(files, len(files), "pictures"))
    write_pictures(plan.root / output, size, packed, listing)


def _side(path: Path) -> int:
    with Image.open(path) as picture:
        return min(picture.size)
