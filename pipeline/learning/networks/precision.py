"""First and last layers, which stay in float32 under mixed precision.

bfloat16 keeps 8 bits, so it would move a coordinate or a distance by up to 0.002.
"""

import torch
from torch import Tensor, nn


class Float32Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())


class Float32Conv(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())


def to_autocast_type(features: Tensor) -> Tensor:
    """A first layer's output in the precision of the layers that follow."""
    device = features.device.type
    if torch.is_autocast_enabled(device):
        return features.to(torch.get_autocast_dtype(device))
    return features
