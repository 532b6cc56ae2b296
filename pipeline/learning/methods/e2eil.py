"""End-to-end incremental learning (Castro et al., 2018): distillation, then balanced epochs."""

from collections.abc import Sequence

from torch import Tensor, nn

from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Batch
from pipeline.learning.methods.base import FineTuning
from pipeline.learning.methods.distillation import columns, distillation_loss
from pipeline.learning.tasks.base import Loss

BALANCED_RATE = 0.5
"""The balanced epochs' share of the learning rate."""
BALANCED_STEPS = 0.5
"""Their least share of the first phase's steps. A few passes over a small memory undo no bias."""


class EndToEnd(FineTuning):
    herding = True

    def learn(self, exposure: Exposure) -> None:
        if not exposure.old:
            self.learner.fit(self.with_exemplars(exposure))
            self.remember(exposure)
            return
        start, recipe = self.learner.steps, self.task.recipe
        allowed = self.learner.exposure_steps
        first = allowed and round(allowed / (1 + BALANCED_STEPS))
        loss = self.cross_distilled(exposure.old)
        self.learner.fit(self.with_exemplars(exposure), loss, steps=first)
        taken = self.learner.steps - start
        if allowed:
            duration = {"steps": max(1, allowed - taken)}
        else:
            duration = {"min_steps": max(recipe.min_steps, int(BALANCED_STEPS * taken))}
        self.remember(exposure)
        # The memory holds equally many of each class. The new classes are now distilled as well,
        # so that they lose nothing by the samples that were dropped.
        rate = BALANCED_RATE * recipe.learning_rate
        loss = self.cross_distilled(exposure.old, exposure.classes)
        self.learner.fit(self.memory.items(), loss, "balance", learning_rate=rate, **duration)

    def cross_distilled(self, *groups: Sequence[str]) -> Loss:
        """Cross-entropy, plus distillation within each group from the network as it is now."""
        teacher = self.learner.snapshot()
        distilled = [columns(self, group) for group in groups]

        def loss(network: nn.Module, batch: Batch) -> Tensor:
            logits, taught = network(batch["input"]), teacher(batch["input"])
            kept = sum(distillation_loss(logits[:, group], taught[:, group]) for group in distilled)
            return self.task.cross_entropy(logits, batch["label"]) + kept

        return loss
