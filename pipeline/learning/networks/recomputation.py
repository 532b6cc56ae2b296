"""Trading time for memory on a small GPU."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

TENSORS_AT_PEAK = 128
"""A step of the point networks holds up to 80 tensors the size of their features."""
memory_limit = torch.inf
"""The bytes that the device has. `Hardware.choose` sets it for a GPU."""


def recomputed_if_large(block: Callable[[Tensor], Tensor], features: Tensor) -> Tensor:
    """`block(features)`. If the card is small for them, the backward pass computes it again.

    The gradients are the same. `block` must hold no batch norm, which would count the batch twice.
    """
    size = features.numel() * features.element_size()
    if features.requires_grad and TENSORS_AT_PEAK * size > memory_limit:
        return checkpoint(block, features, use_reentrant=False, preserve_rng_state=False)
    return block(features)
