"""Fine-tuning, which every other method builds on."""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Batch
from pipeline.learning.memory import Memory, Selection, at_random, by_herding
from pipeline.learning.tasks.base import Loss, Predictor
from pipeline.seeding import generator
from pipeline.store.objects import Item

if TYPE_CHECKING:
    from pipeline.learning.trainer import Trainer


class FineTuning:
    """Trains on each exposure's own data. A method overrides `learn`, `observe` or `predictor`."""

    herding = False
    """Whether exemplars are chosen by herding, or at random."""
    fills_memory = False

    def __init__(self, learner: "Trainer") -> None:
        run = learner.task.run
        self.learner = learner
        self.task: Any = learner.task
        self.options = run.options
        self.memory = Memory(
            run.exemplars, run.exemplars_per_class, fill=self.fills_memory, seed=learner.seed
        )
        self.carried: dict[str, Any] = {}
        """Tensors and plain values that the method needs later. Checkpoints keep them."""

    def learn(self, exposure: Exposure) -> None:
        self.learner.fit(exposure.items)

    def observe(self, batch: Batch, loss: Loss) -> Tensor:
        """One step of a fit. It returns the loss, which is logged."""
        value = self.learner.backward(loss, batch)
        self.learner.update()
        return value

    def predictor(self) -> Predictor:
        """What is scored."""
        return self.learner.network

    def with_exemplars(self, exposure: Exposure) -> list[Item]:
        """The exposure's items, and the remembered ones of all other classes."""
        return exposure.items + self.memory.items(exposure.old)

    def memory_batch(self, size: int, name: str = "") -> Batch | None:
        """Up to `size` exemplars as a training batch, or None while the memory is empty.

        Each step draws others, as does each `name` within a step. Exemplars that were added with
        outputs come as the very samples that gave those, and the batch then has the `outputs`.
        """
        learner, kept = self.learner, self.memory.outputs
        rng = generator("memory", learner.seed, learner.steps, name)
        if not (items := self.memory.draw(size, rng)):
            return None
        items *= 2 if len(items) == 1 else 1  # batch norm needs two
        if not all(item in kept for item in items):
            return learner.batch(items, rng)
        states, outputs = zip(*(kept[item] for item in items), strict=True)
        stored = torch.stack([row.to(learner.hardware.device) for row in outputs])
        return learner.batch(items, rng, states) | {"outputs": stored}

    def remember(self, exposure: Exposure) -> None:
        self.memory.update(exposure.seen, exposure.items, self.selection())

    def selection(self) -> Selection:
        if self.herding:
            return by_herding(lambda items: self.learner.features(items).cpu().numpy())
        return at_random(self.learner.seed)
