"""Learning without forgetting (Li and Hoiem, 2016): distillation on the new data alone."""

from torch import Tensor, nn

from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Batch
from pipeline.learning.methods.base import FineTuning
from pipeline.learning.tasks.base import Loss


class LearningWithoutForgetting(FineTuning):
    def learn(self, exposure: Exposure) -> None:
        known = self.carried.get("known")
        self.learner.fit(exposure.items, self.distilling(self.teacher(known)) if known else None)
        self.carried["known"] = list(exposure.seen)

    def distilling(self, teacher: nn.Module) -> Loss:
        task = self.task
        strength, temperature = self.options["strength"], self.options["temperature"]

        def loss(network: nn.Module, batch: Batch) -> Tensor:
            taught = task.outputs(teacher, batch)
            value, outputs = task.loss_and_outputs(network, batch)
            return value + strength * task.distance(outputs, taught, batch, temperature)

        return loss
