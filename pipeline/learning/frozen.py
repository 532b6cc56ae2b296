"""Frozen pretrained weights, which checkpoints leave to the file that they came from."""

from typing import Any

import torch
from torch import Tensor, nn

from pipeline.learning.networks.resnet import Encoder


class FrozenWeights:
    """A tensor that a method has changed after all is kept like any other."""

    def __init__(self, untrained: nn.Module) -> None:
        self.described: dict[str, Any] | None = None
        """What it takes to build the pretrained encoder again."""
        self._tensors: dict[str, Tensor] = {}
        for name, module in untrained.named_modules():
            if isinstance(module, Encoder) and module.weights_file:
                file = module.weights_file.name if module.size.frozen else None
                self.described = {"architecture": module.architecture, "file": file}
                tensors = module.state_dict(prefix=name and f"{name}.") if file else {}
                self._tensors |= {key: tensor.clone() for key, tensor in tensors.items()}

    def removed(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        return {
            name: tensor
            for name, tensor in weights.items()
            if name not in self._tensors or not torch.equal(tensor.cpu(), self._tensors[name])
        }

    def added(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        return self._tensors | weights
