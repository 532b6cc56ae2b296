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
        reference = self.learner.gradient(loss, remembered)
        value = self.learner.backward(loss, batch)
        weights = self.learner.trainable()
        pairs = [(p.grad, reference[name]) for name, p in weights.items() if p.grad is not None]
        if pairs:  # or float16 has overflowed
            project(pairs)
        self.learner.update()
        return value


def project(pairs: list[tuple[Tensor, Tensor]]) -> None:
    """Take from a gradient what points against the reference. Each weight has a part of both."""
    g, r = (torch.cat([part.flatten() for part in parts]) for parts in zip(*pairs, strict=True))
    against = g.dot(r).clamp(max=0) / r.dot(r).clamp(min=torch.finfo(r.dtype).tiny)
    for gradient, reference in pairs:
        gradient.addcmul_(reference, against, value=-1)
