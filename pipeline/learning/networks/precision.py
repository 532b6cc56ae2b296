"""First and last layers, which stay in float32 under mixed precision.

bfloat16 keeps 8 bits, so it would move a coordinate or a distance by up to 0.002.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

FEW_INPUTS = 48
"""Up to so many, a CPU finds a weight's gradient far sooner if the weight is stored by columns."""


class Float32Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return float32_linear(input, self.weight, self.bias)


class Float32Conv(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())


def float32_linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if weight.shape[1] <= FEW_INPUTS:
        weight = weight.T.contiguous().T
    with torch.autocast(input.device.type, enabled=False):
        return F.linear(input.float(), weight, bias)


def to_autocast_type(features: Tensor) -> Tensor:
    """A first layer's output in the precision of the layers that follow."""
    device = features.device.type
    if torch.is_autocast_enabled(device):
        return features.to(torch.get_autocast_dtype(device))
    return features
