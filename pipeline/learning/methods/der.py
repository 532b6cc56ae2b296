"""DER++ (Buzzega et al., 2020): replay of exemplars' truth, and of the outputs they once had."""

from torch import Tensor, nn

from pipeline.learning.hardware import Batch
from pipeline.learning.methods.base import FineTuning
from pipeline.learning.tasks.base import Loss


class DarkExperienceReplay(FineTuning):
    def observe(self, batch: Batch, loss: Loss) -> Tensor:
        task, alpha, beta = self.task, self.options["alpha"], self.options["beta"]
        size = self.options["replay"] * len(batch["items"])
        dark = self.memory_batch(size, "outputs", outputs=True) if alpha else None
        replayed = self.memory_batch(size, "truth") if beta else None

        def with_replay(network: nn.Module, batch: Batch) -> Tensor:
            value, outputs = task.loss_and_outputs(network, batch, loss)
            self.memory.add(batch, outputs)
            if dark:
                drift = task.distance(task.outputs(network, dark), dark["outputs"], dark)
                value = value + alpha * drift
            return value + beta * loss(network, replayed) if replayed else value

        return super().observe(batch, with_replay)
