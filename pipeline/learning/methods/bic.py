"""BiC (Wu et al., 2019): distillation, then two parameters that correct the new classes' bias."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Batch
from pipeline.learning.memory import at_random, by_class
from pipeline.learning.methods.base import FineTuning
from pipeline.learning.methods.distillation import TEMPERATURE, columns, distillation_loss
from pipeline.learning.tasks.base import Predictor
from pipeline.store.objects import Item

HELD_OUT = 0.1
"""The share of each old class's exemplars that only the bias parameters see."""


class BiasCorrection(FineTuning):
    herding = True

    def learn(self, exposure: Exposure) -> None:
        if not exposure.old:
            self.learner.fit(self.with_exemplars(exposure))
            self.carried = {}
            self.remember(exposure)
            return
        teacher, old = self.corrected(self.learner.snapshot()), columns(self, exposure.old)
        weight = len(exposure.old) / len(exposure.seen)

        def loss(network: nn.Module, batch: Batch) -> Tensor:
            logits = network(batch["input"])
            kept = distillation_loss(logits[:, old], teacher(batch["input"])[:, old])
            learned = self.task.cross_entropy(logits, batch["label"])
            # Softening shrinks gradients by the temperature's square (Hinton et al., 2015).
            return weight * TEMPERATURE**2 * kept + (1 - weight) * learned

        held_out = self.held_out(exposure)
        self.learner.fit([i for i in self.with_exemplars(exposure) if i not in held_out], loss)
        self.carried = {}
        if {item.class_name for item in held_out} & set(exposure.old):
            self.carried = self.fit_bias(sorted(held_out), exposure.classes)
        self.remember(exposure)

    def predictor(self) -> Predictor:
        return self.corrected(self.learner.network)

    def held_out(self, exposure: Exposure) -> set[Item]:
        """Equally many items of every class, old or new, but never more than half of one."""
        count = max(1, round(HELD_OUT * len(self.memory.items(exposure.old)) / len(exposure.old)))
        choose = at_random(self.learner.seed)
        groups = by_class(self.with_exemplars(exposure)).values()
        return {item for group in groups for item in choose(group, min(count, len(group) // 2))}

    def corrected(self, network: nn.Module) -> Predictor:
        """The network, with the logits of the latest exposure's classes scaled and shifted."""
        if not self.carried:
            return network
        new, line = columns(self, self.carried["classes"]), self.carried["line"]
        return lambda images: _corrected(network(images), new, line)

    def fit_bias(self, items: Sequence[Item], classes: Sequence[str]) -> dict[str, object]:
        logits, new = self.learner.apply(self.learner.network, items), columns(self, classes)
        labels = columns(self, [item.class_name for item in items])
        identity = logits.new_tensor([1.0, 0.0])
        line = identity.clone().requires_grad_()
        optimiser = torch.optim.LBFGS([line], max_iter=100, line_search_fn="strong_wolfe")

        def closure() -> Tensor:
            optimiser.zero_grad()
            # A few held-out items can be separable, and the line would then run off to infinity.
            pull = 0.1 * (line - identity).square().sum() / len(items)
            loss = F.cross_entropy(_corrected(logits, new, line), labels) + pull
            loss.backward()
            return loss

        optimiser.step(closure)
        return {"classes": list(classes), "line": line.tolist()}


def _corrected(logits: Tensor, new: Tensor, line: Tensor | Sequence[float]) -> Tensor:
    return logits.index_copy(1, new, line[0] * logits[:, new] + line[1])
