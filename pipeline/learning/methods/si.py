"""Synaptic intelligence (Zenke et al., 2017): a weight matters by how much it lowered the loss."""

import torch
from torch import Tensor

from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Batch
from pipeline.learning.methods.anchoring import Anchored
from pipeline.learning.tasks.base import Loss


class SynapticIntelligence(Anchored):
    def learn(self, exposure: Exposure) -> None:
        start = self.weights()
        self.carried["credit"] = {name: torch.zeros_like(start[name]) for name in start}
        self.learner.fit(exposure.items)
        end, importance = self.weights(), {}
        for name, credit in self.carried.pop("credit").items():
            earned = credit / ((end[name] - start[name]).square() + self.options["xi"])
            # A negative importance would drive the weight away for ever.
            importance[name] = (self.importance.get(name, 0) + earned).clamp(min=0)
        self.anchor(importance)

    def observe(self, batch: Batch, loss: Loss) -> Tensor:
        value, weights = self.learner.backward(loss, batch), self.learner.trainable()
        gradient = {name: p.grad.clone() for name, p in weights.items() if p.grad is not None}
        before, penalty = self.weights(), self.pull()
        self.learner.update()
        for name, slope in gradient.items():
            self.carried["credit"][name].addcmul_(slope, before[name] - weights[name].detach())
        return value + penalty
