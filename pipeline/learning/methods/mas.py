"""Memory aware synapses (Aljundi et al., 2018): a weight matters by its hold on the outputs."""

import torch
from torch import Tensor, nn

from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Batch
from pipeline.learning.methods.anchoring import Anchored


class MemoryAwareSynapses(Anchored):
    def learn(self, exposure: Exposure) -> None:
        if not exposure.items:
            return
        self.learner.fit(exposure.items)
        hold, earlier = self.mean_gradient(self.size, exposure.items, torch.abs), self.importance
        self.anchor({name: earlier.get(name, 0) + new for name, new in hold.items()})

    def size(self, network: nn.Module, batch: Batch) -> Tensor:
        """The outputs' mean square. Their sum would tie `strength` to how many there are."""
        outputs = self.task.outputs(network, batch)
        known = outputs.isfinite()
        return outputs.where(known, 0).square().sum() / known.sum()
