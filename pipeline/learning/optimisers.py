"""Optimisers, their learning rates, and their state from one fit to the next."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from pipeline.errors import UserError
from pipeline.learning.hardware import Hardware
from pipeline.learning.muon import Muon
from pipeline.settings.recipes import Recipe
from pipeline.settings.section import unknown

WARM_UP = 0.05
"""The share of an exposure over which a decaying learning rate first rises."""
EPSILON = 1e-8
FIRST_SCALE, STEPS_TO_DOUBLE = 2.0**16, 1000
"""Of the factor that keeps float16's gradients from rounding to zero."""


def make_optimiser(recipe: Recipe, network: nn.Module, loss_scale: float = 1) -> Optimizer:
    """It lists frozen parameters too, so that a state still fits after some are thawed.

    To Adam, a loss that is `loss_scale` times larger is the same as a smaller epsilon.
    """
    parameters, decay, epsilon = network.parameters(), recipe.weight_decay, EPSILON / loss_scale
    match recipe.optimiser:
        case "sgd":
            return torch.optim.SGD(parameters, momentum=0.9, weight_decay=decay, foreach=True)
        case "muon":
            return Muon(parameters, decay, epsilon)
        case "adam":
            return torch.optim.Adam(parameters, eps=epsilon, weight_decay=decay, fused=True)
    raise UserError(unknown("optimiser", recipe.optimiser, ("adam", "sgd", "muon")))


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    """At step 1, 2, ... `steps` of an exposure."""
    if recipe.decay == "none":
        return recipe.learning_rate
    rise = min(1, step / (WARM_UP * steps))
    return recipe.learning_rate * rise * (1 + math.cos(math.pi * (step - 1) / steps)) / 2


class Optimisation:
    """Each fit has an optimiser of its own, which takes over the moments of the last of its kind.

    In float16 the loss is scaled up for the backward pass. torch's GradScaler allows one such pass
    a step, and methods take several, so each is unscaled here as soon as it is taken.
    """

    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware
        self.moments: dict[str, Any] = {}
        """By the kind of optimiser."""
        self._kind = ""
        self._optimiser: Optimizer | None = None
        self._scale, self._good_passes = FIRST_SCALE, 0

    def begin(self, recipe: Recipe, network: nn.Module, loss_scale: float) -> None:
        self._kind, self._optimiser = recipe.optimiser, make_optimiser(recipe, network, loss_scale)
        self._take_over_moments()

    def end(self) -> None:
        """SGD's momentum starts anew in each fit."""
        self.moments = {k: v for k, v in self.state()["optimiser"].items() if k != "sgd"}
        self._optimiser = None

    def set_rate(self, rate: float) -> None:
        self.optimiser.param_groups[0]["lr"] = rate

    @property
    def optimiser(self) -> Optimizer:
        if self._optimiser is None:
            raise UserError("update() takes a step of a fit, so call it from observe()")
        return self._optimiser

    def backward(self, loss: Tensor, network: nn.Module) -> None:
        """In float16, a pass that overflows leaves no gradients, and lowers the scale."""
        network.zero_grad()
        if self.hardware.precision != "float16":
            loss.backward()
            return
        (self._scale * loss).backward()
        gradients = [p.grad for p in network.parameters() if p.grad is not None]
        torch._foreach_div_(gradients, self._scale)
        self._good_passes += 1
        if not torch.nn.utils.get_total_norm(gradients).isfinite():
            network.zero_grad()
            self._scale, self._good_passes = self._scale / 2, 0
        elif self._good_passes % STEPS_TO_DOUBLE == 0:
            self._scale *= 2

    def step(self) -> None:
        # Muon's matrix products are safe in bfloat16, but would underflow in float16.
        with self.hardware.autocast(enabled=self.hardware.precision == "bfloat16"):
            self.optimiser.step()

    def state(self) -> dict[str, Any]:
        current = {self._kind: self._optimiser.state_dict()["state"]} if self._optimiser else {}
        return {"optimiser": self.moments | current, "scaling": [self._scale, self._good_passes]}

    def restore(self, state: dict[str, Any]) -> None:
        self.moments = state["optimiser"] or {}
        self._scale, self._good_passes = state["scaling"] or (FIRST_SCALE, 0)
        if self._optimiser:
            self._take_over_moments()

    def _take_over_moments(self) -> None:
        if moments := self.moments.get(self._kind):
            self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
