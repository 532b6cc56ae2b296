"""A-GEM (Chaudhry et al., 2019): a step may not raise the mean loss of a batch of exemplars."""

import torch
from torch import Tensor

from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Batch
from pipeline.learning.methods.base import FineTuning
from pipeline.learning.tasks.base import Loss


class AveragedGEM(FineTuning):
    def learn(self, exposure: Exposure) -> None:
        self.learner.fit(exposure.items)
        self.remember(exposure)

    def observe(self, batch: Batch, loss: Loss) -> Tensor:
        if not (remembered := self.memory_batch(self.options["replay"] * len(batch["items"]))):
            return super().observe(batch, loss)
        self.learner.backward(loss, remembered)
        reference = self.gradient()
        value = self.learner.backward(loss, batch)
        if reference and (gradient := self.gradient()):  # float16 may have overflowed
            self.project(gradient, reference)
            self.learner.update()
        return value

    def gradient(self) -> dict[str, Tensor]:
        return {name: p.grad for name, p in self.learner.trainable().items() if p.grad is not None}

    def project(self, gradient: dict[str, Tensor], reference: dict[str, Tensor]) -> None:
        """Take from `gradient` the part that points against `reference`."""
        weights = self.learner.trainable()
        for name in reference.keys() - gradient.keys():  # only the exemplars reach these weights
            weights[name].grad = gradient[name] = torch.zeros_like(weights[name])
        g, r = (
            torch.cat([of[name].flatten() for name in reference]) for of in (gradient, reference)
        )
        against = g.dot(r).clamp(max=0) / r.dot(r).clamp(min=torch.finfo(r.dtype).tiny)
        for name, part in reference.items():
            gradient[name].addcmul_(part, against, value=-1)
