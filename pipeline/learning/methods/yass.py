"""YASS (supplement F): random exemplars, a full memory, and classes weighted to count equally."""

from collections import Counter

import torch
from torch import Tensor, nn

from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Batch
from pipeline.learning.methods.base import FineTuning
from pipeline.store.objects import Item


class Yass(FineTuning):
    fills_memory = True

    def learn(self, exposure: Exposure) -> None:
        items = self.with_exemplars(exposure)
        weights = self.class_weights(items)

        def loss(network: nn.Module, batch: Batch) -> Tensor:
            return self.task.cross_entropy(network(batch["input"]), batch["label"], weights)

        self.learner.fit(items, loss)
        self.remember(exposure)

    def class_weights(self, items: list[Item]) -> Tensor:
        """The smallest class's count over each class's own."""
        counts = Counter(item.class_name for item in items)
        smallest = min(counts.values(), default=0)
        weights = [smallest / counts[name] if name in counts else 0.0 for name in self.task.labels]
        return torch.tensor(weights, device=self.learner.hardware.device)
