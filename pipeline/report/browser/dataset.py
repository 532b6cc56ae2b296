"""The contact sheet of the mesh dataset, and the objects that it skipped."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from pipeline.corpus.splits import SPLITS
from pipeline.report.meshes import normals_picture, reach
from pipeline.report.results import Results
from pipeline.store.objects import Item, ObjectStore
from pipeline.store.shards import read_reasons

PER_CLASS, IN_ALL, PIXELS = 6, 660, 96


def describe(stages: Sequence[str], results: Results) -> dict[str, Any] | None:
    if not stages:
        return None
    corpus, store = results.corpus, results.objects(stages)
    shown, classes, skipped = max(1, min(PER_CLASS, IN_ALL // len(corpus.by_class))), [], []
    for name in corpus.by_class:
        reasons = {
            id: (stage, reason)
            for stage in reversed(stages)
            for shard in store.index.shards[stage][name]
            for id, reason in read_reasons(store.root / shard).items()
            if reason
        }
        skipped += [(name, id, *why) for id, why in sorted(reasons.items())]
        splits = {split: store.items(name, split) for split in SPLITS}
        items = [item for items in splits.values() for item in items[:shown]][:shown]
        classes.append(
            {
                "name": name,
                "counts": {split: len(items) for split, items in splits.items()},
                "skipped": len(reasons),
                "pictures": {item.id: thumbnail(store, item, 0, PIXELS) for item in items},
            }
        )
    return {"stages": stages, "classes": classes, "skipped": skipped}


def thumbnail(store: ObjectStore, item: Item, view: int, pixels: int) -> Image.Image:
    """One view on white, zoomed to the object."""
    if "rgb" in store.stages:
        rgba = store.read("rgb", item, "rgba", view) / 255
        picture = 1 + rgba[..., 3:] * (rgba[..., :3] - 1)
    else:
        picture = normals_picture(store, item, view)
    size = len(picture)
    margin = max(0, size / 2 * (1 - 1.1 * reach(picture)))
    box = margin, margin, size - margin, size - margin
    whole = Image.fromarray(np.rint(255 * picture).astype(np.uint8))
    return whole.resize((pixels, pixels), Image.Resampling.LANCZOS, box)
