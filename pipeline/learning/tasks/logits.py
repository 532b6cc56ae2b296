"""Distances between logits (..., classes), of which those that the targets lack are -inf."""

import torch
from torch import Tensor


def logit_distance(logits: Tensor, targets: Tensor, temperature: float | None) -> Tensor:
    """The mean squared difference, or the mean divergence of the softened distributions."""
    known = targets.isfinite()
    if temperature is None:
        return (logits - targets).where(known, 0).square().sum() / known.sum().clamp(min=1)
    # A softmax over one class has no gradient. Beside a logit of zero it is the sigmoid.
    other = torch.where(known.sum(-1, keepdim=True) > 1, -torch.inf, 0.0)
    learned, taught = (
        torch.cat([values.where(known, -torch.inf) / temperature, other], -1).log_softmax(-1)
        for values in (logits, targets)
    )
    return (taught.exp() * (taught - learned).where(taught.isfinite(), 0)).sum(-1).mean()
