"""What EWC, SI and MAS share: a quadratic penalty that holds important weights where they were."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from pipeline.learning.hardware import Batch
from pipeline.learning.methods.base import FineTuning
from pipeline.learning.tasks.base import Loss
from pipeline.seeding import generator
from pipeline.store.objects import Item

Weights = dict[str, Tensor]
"""A tensor for each parameter, by its name."""


class Anchored(FineTuning):
    """Adds `factor * strength * sum(importance * (weight - anchor)²)` to the loss."""

    factor = 1.0

    def observe(self, batch: Batch, loss: Loss) -> Tensor:
        value = self.learner.backward(loss, batch) + self.pull()
        self.learner.update()
        return value

    @property
    def importance(self) -> Weights:
        return self.carried.get("importance", {})

    def weights(self) -> Weights:
        """A copy of the trainable weights."""
        return {name: p.detach().clone() for name, p in self.learner.trainable().items()}

    def anchor(self, importance: Weights) -> None:
        """From now on, hold the weights where they are."""
        self.carried |= {"importance": importance, "anchor": self.weights()}

    @torch.no_grad()
    def pull(self) -> Tensor | float:
        """Add the penalty's gradient to that of the loss, and return the penalty."""
        recipe, penalties = self.task.recipe, []
        for name, weight in self.learner.trainable().items():
            if weight.grad is None or name not in self.importance:
                continue
            stiffness = 2 * self.factor * self.options["strength"] * self.importance[name]
            if recipe.optimiser == "sgd":  # or a step would overshoot the anchor, and diverge
                stiffness.clamp_(max=1 / recipe.learning_rate)
            offset = weight - self.carried["anchor"][name]
            force = stiffness.mul_(offset)
            weight.grad += force
            penalties.append(offset.mul_(force).sum())
        return torch.stack(penalties).sum() / 2 if penalties else 0

    def mean_gradient(
        self, loss: Loss, items: Sequence[Item], size: Callable[[Tensor], Tensor]
    ) -> Weights:
        """The mean `size` of single samples' gradients, in float32 and evaluation mode."""
        learner, count = self.learner, self.options["samples"]
        weights, rng = learner.trainable(), generator("importance", learner.seed, learner.number)
        mean = {name: torch.zeros_like(weight) for name, weight in weights.items()}
        order = rng.permutation(len(items)).tolist()
        for number in range(count):
            value = loss(learner.network, learner.batch([items[order[number % len(items)]]], rng))
            gradient = torch.autograd.grad(value, [*weights.values()], materialize_grads=True)
            for total, part in zip(mean.values(), gradient, strict=True):
                total.add_(size(part), alpha=1 / count)
        return mean
