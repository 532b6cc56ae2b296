"""Counting what a method trains on, by running it with a trainer that only counts."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from pipeline.experiments.scenarios import Scenario
from pipeline.learning.data import TrainingBatches
from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Hardware
from pipeline.learning.methods import METHODS
from pipeline.learning.methods.replay import WithExemplars
from pipeline.learning.tasks import Task
from pipeline.learning.trainer import Trainer
from pipeline.store.objects import Item

log = logging.getLogger(__name__)
Tally = Counter[str]
"""`steps`; the samples that they hold, as `trained`; and those that only pass forward, `seen`."""


class CountingTrainer(Trainer):
    """Has no network and reads no data."""

    def __init__(self, task: Task) -> None:
        self.task, self.seed, self.hardware, self.network = task, 0, Hardware(), nn.Identity()
        self.steps = 0
        self.begin(Exposure(0, (), (), []))

    def begin(self, exposure: Exposure) -> None:
        self.exposure, self.tally, self.has_teacher = exposure, Tally(), False

    def reset(self) -> None:
        pass

    def fit(self, items: Sequence[Item], loss: Any = None, phase: str = "", **changes: Any) -> None:
        if not items:
            return
        recipe = self.task.run.recipe.but(**changes)
        sizes = {name: getattr(recipe, name) for name in ("batch_size", "epochs", "min_steps")}
        batches = TrainingBatches(self.task.sample, items, 0, **sizes)
        samples = len(batches) * batches.batch_size
        self.tally.update(steps=len(batches), trained=samples, seen=samples * self.has_teacher)

    def snapshot(self) -> nn.Module:
        self.has_teacher = True
        return self.network

    def apply(self, function: Callable[[Tensor], Tensor], items: Sequence[Item]) -> Tensor:
        self.tally["seen"] += len(items)
        return torch.zeros(len(items), len(self.task.labels))

    def features(self, items: Sequence[Item]) -> Tensor:
        return self.apply(self.network, items)[:, :1]


def count_steps(task: Task, scenario: Scenario, items: dict[str, list[Item]]) -> list[Tally]:
    """The tally of exposure 0, 1, ..., given the training items of each class."""
    torch.set_num_threads(1)  # on a busy machine, threads make tiny tensors a hundred times slower
    try:
        return _count_steps(METHODS[task.run.method], task, scenario, items)
    except Exception:  # The method needs a real network, as one that measures importance does.
        if task.run.code:
            log.warning("The steps of %s are counted as those of plain replay", task.run.name)
        return _count_steps(WithExemplars, task, scenario, items)


@cache
def stand_ins(name: str, count: int, views: int) -> list[Item]:
    """So many items of a class. Their ids end in a view, as those of renders do."""
    return [Item(name, f"{number // views}/{number % views}") for number in range(count)]


def _count_steps(
    kind: Any, task: Task, scenario: Scenario, items: dict[str, list[Item]]
) -> list[Tally]:
    trainer = CountingTrainer(task)
    method, tallies = kind(trainer), [Tally()]

    def first(offered: list[Item], count: int) -> list[Item]:
        """Which exemplars are chosen changes no count, and herding them is slow."""
        trainer.tally["seen"] += len(offered) * method.herding
        return offered[:count]

    method.selection = lambda: first
    for number, classes in enumerate(scenario.exposures, 1):
        seen = tuple(dict.fromkeys(trainer.exposure.seen + classes))
        held = [item for name in classes for item in scenario.part(items[name], number)]
        trainer.begin(Exposure(number, classes, seen, held))
        method.learn(trainer.exposure)
        tallies.append(trainer.tally)
    return tallies
