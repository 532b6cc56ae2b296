"""Classification by the nearest class mean of the exemplars' features."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pipeline.learning.exposure import Exposure
from pipeline.learning.methods.base import FineTuning
from pipeline.learning.tasks.base import Predictor
from pipeline.store.objects import Item


class NearestMean(FineTuning):
    """Section 7's proxy classifier. It trains nothing: labels only sort exemplars into classes."""

    def learn(self, exposure: Exposure) -> None:
        self.remember(exposure)

    def predictor(self) -> Predictor:
        encoder = self.learner.network.get_submodule("encoder")
        exemplars, device = self.memory.items(), self.learner.hardware.device
        labels = [self.task.labels[item.class_name] for item in exemplars]
        if not labels:  # before the first exposure, no class is nearer than another
            return lambda images: images.new_zeros(len(images), len(self.task.labels))
        members = F.one_hot(torch.tensor(labels, device=device), len(self.task.labels)).float()
        means = F.normalize(members.T @ self.summands(exemplars))
        unknown = members.sum(0) == 0

        def cosines(images: Tensor) -> Tensor:
            return (F.normalize(encoder(images)) @ means.T).masked_fill(unknown, -torch.inf)

        return cosines

    def summands(self, exemplars: list[Item]) -> Tensor:
        """What each exemplar adds to the mean of its class."""
        return self.learner.features(exemplars)
