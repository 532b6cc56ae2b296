"""One seed of one run, taken through its exposures: learn, save, restore, score."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic_core import to_jsonable_python

from pipeline.experiments.schedules import Exposures, seen_by
from pipeline.learning.hardware import Hardware
from pipeline.learning.learner import Exposure, Learner
from pipeline.learning.methods import METHODS
from pipeline.learning.tasks import Task
from pipeline.progress import progress
from pipeline.store.checkpoints import load_checkpoint, save_checkpoint
from pipeline.store.objects import Item
from pipeline.store.scores import Scores


class Course:
    """Starts at exposure 0, untrained."""

    def __init__(self, task: Task, exposures: Exposures, seed: int, hardware: Hardware) -> None:
        self.task, self.exposures = task, exposures
        self.learner = Learner(task, seed, hardware)
        self.method = METHODS[task.run.method](self.learner)
        self.number = 0

    def advance(self) -> None:
        """Learn the next exposure."""
        classes = self.exposures[self.number]
        self.number += 1
        items = [item for name in classes for item in self.task.data.items(name, "train")]
        exposure = Exposure(self.number, classes, seen_by(self.exposures, self.number), items)
        self.learner.begin(exposure)
        self.method.learn(exposure)

    def save(self, path: Path) -> None:
        save_checkpoint(path, self.state())

    def restore(self, path: Path) -> None:
        self.resume(load_checkpoint(path))

    def state(self) -> dict[str, Any]:
        described = {"run": self.task.run, "classes": list(self.task.labels)}
        return (
            to_jsonable_python(described, serialize_as_any=True)
            | {"seed": self.learner.seed, "exposure": self.number}
            | {"memory": self.method.memory.state(), "carried": self.method.carried}
            | self.learner.state()
        )

    def resume(self, checkpoint: dict[str, Any]) -> None:
        self.number = checkpoint["exposure"]
        self.learner.restore(checkpoint)
        self.method.memory.restore(checkpoint["memory"])
        self.method.carried = checkpoint["carried"]

    @torch.inference_mode()
    def score(self, items: Sequence[Item]) -> Scores:
        """Score the current exposure, and keep the shape of each class's first item."""
        seen = set(seen_by(self.exposures, self.number))
        everything = self.task.scores_future_classes or not seen
        rows = [row for row, item in enumerate(items) if everything or item.class_name in seen]
        showcase = {items[row].class_name: row for row in reversed(rows)}.values()
        scores, done = Scores(self.number, {}), 0
        with self.learner.as_scored():
            predictor, final = self.method.predictor(), self.number == len(self.exposures)
            batches = self.learner.batches([items[row] for row in rows])
            total = -(-len(rows) // self.learner.scoring_batch)
            for chunk, batch in progress(batches, total, f"exposure {self.number}, score"):
                result = self.task.score(predictor, batch, chunk, final)
                here, done = rows[done : done + len(chunk)], done + len(chunk)
                for metric, values in result.values.items():
                    scores.values.setdefault(metric, np.full(len(items), np.nan))[here] = values
                shapes = zip(here, result.shapes, strict=False)
                scores.showcase |= {row: shape for row, shape in shapes if row in showcase}
        return scores
