"""Fine-tuning, which every other method builds on."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from torch import Tensor, nn

from pipeline.experiments.methods import completed_options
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
        self.options = completed_options(run)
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

    def teacher(self, classes: Sequence[str]) -> nn.Module:
        """A frozen copy of the network as it is now. A classifier's knows only these classes."""
        teacher = self.learner.snapshot()
        self.task.announce(teacher, classes)
        self.task.announce(self.learner.network, self.learner.exposure.seen)
        return teacher

    def with_exemplars(self, exposure: Exposure) -> list[Item]:
        """The exposure's items, and the remembered ones that are not among them."""
        own = set(exposure.items)
        return exposure.items + [i for i in self.memory.items(exposure.seen) if i not in own]

    def memory_batch(self, size: float, name: str = "", *, outputs: bool = False) -> Batch | None:
        """`size` exemplars, but at least two, as a training batch. None while there are none.

        Each step draws others, as does each `name` within a step. With `outputs`, the batch has
        those that `memory.add` was given, and the very samples that gave them.
        """
        learner, kept = self.learner, self.memory.outputs
        rng = generator("memory", learner.seed, learner.steps, name)
        # Batch norm needs two.
        if not (items := self.memory.draw(max(2, round(size)), rng, with_outputs=outputs)):
            return None
        if not outputs:
            return learner.batch(items, rng)
        batch = learner.batch(items, rng, [kept[item].rng_state for item in items])
        return batch | {"outputs": self.memory.outputs_of(items, learner.hardware.device)}

    def remember(self, exposure: Exposure) -> None:
        self.memory.update(exposure.seen, exposure.items, self.selection())

    def selection(self) -> Selection:
        if self.herding:
            return by_herding(lambda items: self.learner.features(items).cpu().numpy())
        return at_random(self.learner.seed)
