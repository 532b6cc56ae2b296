"""Experience replay (Chaudhry et al., 2019): every step also trains on a batch from a reservoir."""

from torch import Tensor

from pipeline.learning.hardware import Batch
from pipeline.learning.methods.base import FineTuning
from pipeline.learning.tasks.base import Loss


class ExperienceReplay(FineTuning):
    def observe(self, batch: Batch, loss: Loss) -> Tensor:
        replayed = self.memory_batch(self.options["replay"] * len(batch["items"]))
        self.memory.add(batch)
        return super().observe(self.task.join(batch, replayed) if replayed else batch, loss)
