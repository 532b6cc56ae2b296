"""Online EWC (Schwarz et al., 2018): a weight matters by its running Fisher information."""

import torch

from pipeline.learning.exposure import Exposure
from pipeline.learning.methods.anchoring import Anchored


class OnlineEWC(Anchored):
    factor = 1 / 2

    def learn(self, exposure: Exposure) -> None:
        if not exposure.items:
            return
        self.learner.fit(exposure.items)
        fisher = self.mean_gradient(self.task.loss, exposure.items, torch.square)
        gamma, earlier = self.options["gamma"], self.importance
        self.anchor({name: gamma * earlier.get(name, 0) + new for name, new in fisher.items()})
