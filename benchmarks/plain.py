"""The networks as they are usually written: float32, channels first, and 1 x 1 convolutions."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from pipeline.learning.hardware import Batch
from pipeline.learning.networks.decoders import ConditionalDecoder
from pipeline.learning.networks.resnet import ResNet
from pipeline.learning.tasks import Task
from pipeline.settings.recipes import FieldRecipe


def plain_network(task: Task) -> nn.Module:
    """The task's network, less all that was done to make it fast."""
    network: Any = task.network()
    if isinstance(getattr(network, "decoder", None), ConditionalDecoder):
        network.decoder = PlainDecoder(task.recipe)
    for resnet in (module for module in network.modules() if isinstance(module, ResNet)):
        resnet.conv1.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous())
    return network


def plain_step(task: Task, batch: Batch, device: str) -> Callable[[], None]:
    """A training step on a prepared batch, with torch's default optimiser."""
    network, recipe = plain_network(task).to(device), task.recipe
    optimiser: torch.optim.Optimizer = torch.optim.Adam(network.parameters(), recipe.learning_rate)
    if recipe.optimiser == "sgd":
        optimiser = torch.optim.SGD(network.parameters(), recipe.learning_rate, momentum=0.9)

    def step() -> None:
        optimiser.zero_grad()
        task.loss(network, batch).backward()
        optimiser.step()

    return step


class PlainDecoder(nn.Module):
    def __init__(self, recipe: FieldRecipe) -> None:
        super().__init__()
        code, width = recipe.code, recipe.width
        self.first = nn.Conv1d(3, width, 1)
        self.layers = nn.ModuleList(_Layer(code, width, width) for _ in range(2 * recipe.blocks))
        self.out = _Layer(code, width, 1)

    def forward(self, code: Tensor, points: Tensor) -> Tensor:
        code, x = code[..., None], self.first(points.mT)
        for i in range(0, len(self.layers), 2):
            x = x + self.layers[i + 1](self.layers[i](x, code), code)
        return self.out(x, code).squeeze(1)


class _Layer(nn.Module):
    """Conditional batch norm, ReLU and a convolution."""

    def __init__(self, code: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(inputs, affine=False)
        self.scale, self.shift = nn.Conv1d(code, inputs, 1), nn.Conv1d(code, inputs, 1)
        self.convolution = nn.Conv1d(inputs, outputs, 1)

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        return self.convolution((self.scale(code) * self.norm(x) + self.shift(code)).relu())
