"""Optimisers and learning rates."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from pipeline.learning.networks.precision import lowered
from pipeline.settings.recipes import Recipe

WARM_UP = 0.05
"""The share of an exposure over which a decaying learning rate first rises."""


def make_optimiser(recipe: Recipe, network: nn.Module) -> torch.optim.Optimizer:
    parameters, decay = network.parameters(), recipe.weight_decay
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(parameters, momentum=0.9, weight_decay=decay, foreach=True)
    if recipe.optimiser == "muon":
        return Muon(parameters, decay)
    return torch.optim.Adam(parameters, weight_decay=decay, fused=True)


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    """At step 1, 2, ... `steps` of an exposure."""
    if recipe.decay == "none":
        return recipe.learning_rate
    rise = min(1, step / (WARM_UP * steps))
    return recipe.learning_rate * rise * (1 + math.cos(math.pi * (step - 1) / steps)) / 2


class Muon(torch.optim.Adam):
    """Adam for vectors and thin matrices; for the others, orthogonalised momentum (Jordan, 2024).

    Small networks learn much more per step this way. torch's own Muon takes no convolutions.
    """

    def __init__(self, parameters: Iterable[nn.Parameter], weight_decay: float) -> None:
        matrices, others = list[nn.Parameter](), list[nn.Parameter]()
        for p in parameters:
            (matrices if p.ndim > 1 and min(p.flatten(1).shape) > 8 else others).append(p)
        super().__init__(
            [{"params": others}, {"params": matrices}], weight_decay=weight_decay, fused=True
        )

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate, decay = self.param_groups[0]["lr"], self.defaults["weight_decay"]
        for matrix in self.param_groups[1]["params"]:
            if not self.state[matrix]:  # Adam's loader expects a step count in every state
                self.state[matrix] = {"step": torch.zeros(()), "mean": torch.zeros_like(matrix)}
            gradient, matrix.grad = matrix.grad.add_(matrix, alpha=decay), None  # hidden from Adam
            mean = self.state[matrix]["mean"].lerp_(gradient, 0.1)
            update = _orthogonalised(gradient.lerp_(mean, 0.9).flatten(1))
            # This scale gives an update the size of Adam's, so one learning rate serves both.
            matrix.add_(update.reshape_as(matrix), alpha=-0.2 * rate * math.sqrt(max(update.shape)))
        super().step()


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that take every singular value to roughly 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    x = lowered(matrix / (matrix.norm() + 1e-12))
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
