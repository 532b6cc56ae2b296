"""A built dataset, for use in one's own PyTorch code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import Dataset

from pipeline.corpus.splits import SPLITS
from pipeline.corpus.taxonomy import class_name
from pipeline.errors import UserError
from pipeline.seeding import generator
from pipeline.store.objects import DatasetIndex, ObjectStore

VIEW_ARRAYS = {"rgb": ("rgba",), "sketch": ("depth", "normals", "silhouette")}


class ShapeDataset(Dataset[dict[str, Any]]):
    """Every view of every object of one split, with SDF samples.

    An item has `class`, `id` and `view`; `rgba` (S, S, 4), `depth` (S, S), `normals` (S, S, 3) and
    `silhouette` (S, S); `pose` (3, 3); and `points` (N, 3) with their `sdf` (N,). The points are in
    the viewer's frame, or with `frame="oc"` in the normalised one. Set `epoch` to draw others.
    N is 2048 unless given, or all that an object has if that is fewer.
    """

    def __init__(
        self,
        results: Path | str,
        split: str = "train",
        *,
        classes: Sequence[str] | None = None,
        points: int | None = None,
        frame: str = "vc",
    ) -> None:
        index = DatasetIndex.load(Path(results))
        self.classes = [class_name(name) for name in classes] if classes else list(index.splits)
        choices = [(split, SPLITS), (frame, ("vc", "oc"))]
        for value, valid in [*choices, *((name, tuple(index.splits)) for name in self.classes)]:
            if value not in valid:
                raise UserError(f"'{value}' is not one of {', '.join(valid)}")
        self.store = ObjectStore(Path(results).absolute(), index, tuple(index.shards))
        self.objects = [item for name in self.classes for item in self.store.items(name, split)]
        if points is None and self.objects:
            points = min(2048, len(self.store.read("sdf", self.objects[0], "sdf")))
        self.points, self.frame, self.epoch = points or 0, frame, 0

    def __len__(self) -> int:
        return len(self.objects) * self.store.index.views

    def __getitem__(self, index: int) -> dict[str, Any]:
        row, view = divmod(index, self.store.index.views)
        item, read = self.objects[row], self.store.read
        arrays = {
            name: read(stage, item, name, view)
            for stage, names in VIEW_ARRAYS.items()
            for name in names
        }
        part = self.store.window(item, "sdf", self.points, generator(*item, view, self.epoch))
        pose, points = read("sketch", item, "poses", view), read("sdf", item, "points", part)
        arrays |= {
            "normals": arrays["normals"].astype("f4"),
            "pose": pose,
            "points": points @ pose.T if self.frame == "vc" else points,
            "sdf": read("sdf", item, "sdf", part),
        }
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        return {"class": item.class_name, "id": item.id, "view": view} | tensors
