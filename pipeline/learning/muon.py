"""The Muon optimiser, for networks with convolutions."""

import math
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from pipeline.learning.networks.precision import to_autocast_type


class Muon(torch.optim.Adam):
    """Adam for vectors and thin matrices; for the others, orthogonalised momentum (Jordan, 2024).

    Small networks learn much more per step this way. torch's own Muon takes no convolutions.
    """

    def __init__(
        self, parameters: Iterable[nn.Parameter], weight_decay: float, eps: float = 1e-8
    ) -> None:
        matrices, others = list[nn.Parameter](), list[nn.Parameter]()
        for p in parameters:
            (matrices if p.ndim > 1 and min(p.flatten(1).shape) > 8 else others).append(p)
        super().__init__(
            [{"params": others}, {"params": matrices}],
            eps=eps,
            weight_decay=weight_decay,
            fused=True,
        )

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate, decay = self.param_groups[0]["lr"], self.defaults["weight_decay"]
        by_side: dict[int, list[tuple[Tensor, Tensor]]] = {}
        for weight in self.param_groups[1]["params"]:
            if weight.grad is None:  # frozen, or unused by this loss
                continue
            if not self.state[weight]:  # Adam's loader expects a step count in every state
                self.state[weight] = {"step": torch.zeros(()), "mean": torch.zeros_like(weight)}
            gradient, weight.grad = weight.grad, None  # hidden from Adam
            if decay:
                gradient.add_(weight, alpha=decay)
            mean = self.state[weight]["mean"].lerp_(gradient, 0.1)
            # With channels last, this order of the columns needs no copy.
            update = to_autocast_type(gradient.lerp_(mean, 0.9)).movedim(1, -1).flatten(1)
            by_side.setdefault(min(update.shape), []).append((weight.movedim(1, -1), update))
        for pairs in by_side.values():
            weights, updates = zip(*pairs, strict=True)
            for weight, update in zip(weights, _orthogonalised(updates), strict=True):
                # This scale gives an update the size of Adam's, so one learning rate serves both.
                scale = 0.2 * math.sqrt(max(update.shape))
                weight.add_(update.reshape_as(weight), alpha=-rate * scale)
        super().step()


def _orthogonalised(matrices: Sequence[Tensor]) -> Sequence[Tensor]:
    """Four Newton-Schulz steps, which take every singular value to roughly 1.

    The matrices have the same shorter side. Steps are taken on their small Gram matrices, all at
    once, and applied two at a time: more would blow up bfloat16's rounding errors.
    """
    for is_first in (True, False):
        grams = torch.stack([x.T @ x if _is_tall(x) else x @ x.T for x in matrices]).float()
        with torch.autocast(grams.device.type, enabled=False):
            squared_norms = grams.diagonal(0, 1, 2).sum(1)[:, None, None] + 1e-24
            first = _newton_schulz(grams.div_(squared_norms) if is_first else grams)
            both = _newton_schulz(first @ grams @ first) @ first
        factors = to_autocast_type(both * squared_norms.rsqrt() if is_first else both)
        pairs = zip(matrices, factors, strict=True)
        matrices = [x @ factor if _is_tall(x) else factor @ x for x, factor in pairs]
    return matrices


def _newton_schulz(grams: Tensor) -> Tensor:
    """What one step multiplies matrices by, given their Gram matrices (B, n, n)."""
    factors = torch.baddbmm(grams, grams, grams, beta=-4.775, alpha=2.0315)
    factors.diagonal(0, 1, 2).add_(3.4445)
    return factors


def _is_tall(matrix: Tensor) -> bool:
    return len(matrix) > matrix.shape[1]
