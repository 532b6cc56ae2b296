"""iCaRL (Rebuffi et al., 2017): sigmoid distillation, herding, and the nearest class mean."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Batch
from pipeline.learning.methods.distillation import columns
from pipeline.learning.methods.nearest_mean import NearestMean
from pipeline.store.objects import Item


class ICaRL(NearestMean):
    herding = True

    def learn(self, exposure: Exposure) -> None:
        teacher = self.learner.snapshot()
        old, new = columns(self, exposure.old), columns(self, exposure.classes)
        seen = torch.cat([old, new])

        def loss(network: nn.Module, batch: Batch) -> Tensor:
            targets = (batch["label"][:, None] == new).float()
            if exposure.old:
                targets = torch.cat([teacher(batch["input"])[:, old].sigmoid(), targets], dim=1)
            logits = network(batch["input"])[:, seen]
            return F.binary_cross_entropy_with_logits(logits, targets)

        self.learner.fit(self.with_exemplars(exposure), loss)
        self.remember(exposure)

    def summands(self, exemplars: list[Item]) -> Tensor:
        """The unit features of each exemplar and of its mirror image."""
        encoder = self.learner.network.get_submodule("encoder")
        return self.learner.apply(
            lambda images: F.normalize(encoder(images)) + F.normalize(encoder(images.flip(-1))),
            exemplars,
        )
