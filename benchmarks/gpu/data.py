"""A stored dataset of shapes made of three balls, which takes no mesh, renderer or download."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.models import ALL_MODELS
from pipeline.corpus.views import object_poses
from pipeline.experiments.methods import BUILT_IN_METHODS
from pipeline.experiments.runs import PaperRuns
from pipeline.geometry.camera import CAMERA_DISTANCE, pixel_rays
from pipeline.geometry.conventions import MESHING_BOX, SURFACE_LEVEL
from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS
from pipeline.learning.trainer import Trainer
from pipeline.seeding import generator
from pipeline.settings.schema import Settings
from pipeline.store.objects import DatasetIndex, Item, ObjectStore
from pipeline.store.pictures import PictureStore, write_pictures
from pipeline.store.shards import write_shard

CLASSES = tuple(f"class-{number}" for number in range(8))
SPLITS = {"train": 12, "val": 1, "test": 2}
"""Objects in each class."""
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Generated:
    """The data under `root`, and trainers on them."""

    root: Path
    settings: Settings
    memory: int = 0
    """Bytes of small arrays that a trainer keeps."""

    def write(self, pool: Executor) -> None:
        listing = [row for rows in pool.map(self._write_class, CLASSES) for row in rows]
        write_pictures(
            self.root / "images.h5", 32, [r[3] for r in listing], [r[:3] for r in listing]
        )
        size = self.settings.views.size
        noise = generator("backgrounds").integers(256, size=(8, size, size, 3), dtype=np.uint8)
        write_pictures(self.root / "backgrounds.h5", size, noise)

    def trainer(
        self, model: str, hardware: Hardware, method: str = "", **changes: object
    ) -> Trainer:
        """With random weights, and one exposure of all classes; or with a `method`, two of half."""
        run = ALL_MODELS[model](PaperRuns(self.settings))
        if run.encoder:
            changes["encoder"] = run.encoder.but(weights=None)
        run = replace(run, recipe=run.recipe.but(**changes))
        if method:
            run = replace(run, method=method, exemplars=16 * BUILT_IN_METHODS[method].exemplars)
        shards = {s: {name: [f"{s}-{name}.h5"] for name in CLASSES} for s in run.stages}
        splits = dict.fromkeys(CLASSES, _split_of_ids())
        index = DatasetIndex(shards, splits, "backgrounds.h5", self.settings.views.count)
        objects = ObjectStore(self.root, index, run.stages, self.memory)
        data = objects if run.data == "objects" else PictureStore(self.root / "images.h5", None)
        task = TASKS[run.task](run, data, CLASSES, self.settings.scoring)
        return Trainer(task, (CLASSES[:4], CLASSES[4:]) if method else (CLASSES,), 0, hardware)

    def _write_class(self, name: str) -> list[tuple[str, str, str, np.ndarray]]:
        """Its three shards; and small pictures of it, with their class, split and id."""
        splits, (count, size) = (
            _split_of_ids(),
            (self.settings.views.count, self.settings.views.size),
        )
        shapes = [Balls(name, id) for id in splits]
        views = [shape.views(count, size) for shape in shapes]
        stages = {
            "sketch": [{k: v for k, v in arrays.items() if k != "rgba"} for arrays in views],
            "rgb": [{"rgba": arrays["rgba"]} for arrays in views],
            "sdf": [shape.samples(self.settings) for shape in shapes],
        }
        for stage, rows in stages.items():
            write_shard(self.root / f"{stage}-{name}.h5", list(splits), rows, {})
        return [
            (name, split, f"{id}-{view}", rgba[:: size // 32, :: size // 32, :3])
            for (id, split), arrays in zip(splits.items(), views, strict=True)
            for view, rgba in enumerate(arrays["rgba"])
        ]


def items(trainer: Trainer, split: str) -> list[Item]:
    return [item for name in CLASSES for item in trainer.task.data.items(name, split)]


def _split_of_ids() -> dict[str, str]:
    return {f"{split}{number}": split for split, count in SPLITS.items() for number in range(count)}


class Balls:
    """Those of a class lie near the same places, and have one colour."""

    def __init__(self, *name: str) -> None:
        self.name, self.rng, of_class = name, generator(*name), generator(name[0])
        self.centres = of_class.uniform(-0.2, 0.2, (3, 3)) + self.rng.uniform(-0.03, 0.03, (3, 3))
        self.radii, self.colour = of_class.uniform(0.18, 0.27, 3), of_class.uniform(60, 255, 3)

    def sdf(self, points: np.ndarray) -> np.ndarray:
        return (np.linalg.norm(points[:, None] - self.centres, axis=2) - self.radii).min(1)

    def views(self, count: int, size: int) -> Arrays:
        poses, rays = object_poses(self.name[0], self.name[1], count), pixel_rays(size)
        depth = np.zeros((count, size, size), "f4")
        normals, squared = np.zeros((*depth.shape, 3), "f2"), np.square(rays).sum(2)
        for view, pose in enumerate(poses):
            from_camera = self.centres @ pose.T - [0, 0, CAMERA_DISTANCE]
            for centre, radius in zip(from_camera.astype("f4"), self.radii, strict=True):
                closest = rays @ centre / squared
                reach = closest**2 - (centre @ centre - radius**2) / squared
                hit = closest - np.sqrt(reach.clip(0))
                seen = (reach > 0) & ((depth[view] == 0) | (hit < depth[view]))
                depth[view][seen] = hit[seen]
                normals[view][seen] = (hit[seen][:, None] * rays[seen] - centre) / radius
        seen, rgba = depth > 0, np.zeros((*depth.shape, 4), "u1")
        rgba[seen] = np.insert(normals[seen][:, 2:].clip(0) * self.colour, 3, 255, axis=1)
        return {"depth": depth, "normals": normals, "silhouette": seen, "rgba": rgba}

    def samples(self, settings: Settings) -> Arrays:
        count, wanted = settings.sdf.samples, settings.sdf.surface_points
        normals = self.rng.normal(size=(5 * max(count, wanted), 3))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        ball = self.rng.choice(3, len(normals), p=self.radii**2 / np.square(self.radii).sum())
        surface = self.centres[ball] + (self.radii[ball, None] + SURFACE_LEVEL) * normals
        outer = self.sdf(surface) > SURFACE_LEVEL - 1e-9
        near = surface[outer][:count] + self.rng.normal(0, 0.04, (count, 3))
        anywhere = self.rng.uniform(-MESHING_BOX / 2, MESHING_BOX / 2, (count, 3))
        points = np.where(self.rng.random((count, 1)) < 0.7, near, anywhere)
        return {
            "points": points.astype("f4"),
            "sdf": self.sdf(points).astype("f4"),
            "surface_points": surface[outer][:wanted].astype("f2"),
            "surface_normals": normals[outer][:wanted].astype("f2"),
        }
