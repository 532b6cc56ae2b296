"""ResNet (He et al., 2016) with basic blocks, named so that published ImageNet weights load."""

from pathlib import Path
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.errors import UserError
from pipeline.learning.networks.precision import Float32Conv, to_autocast_type
from pipeline.settings.recipes import ResNetSize


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample: nn.Module = nn.Identity()
        if stride != 1 or inputs != outputs:
            projection = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
            self.downsample = nn.Sequential(projection, nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return self.finish(self.conv1(x), self.downsample(x))

    def finish(self, convolved: Tensor, shortcut: Tensor) -> Tensor:
        return self.bn2(self.conv2(self.bn1(convolved).relu_())).add_(shortcut).relu_()


class Encoder(nn.Module):
    """Images (B, channels, S, S) to features (B, features). Frozen, it stays in evaluation mode."""

    features: int
    widths: list[int]
    """The channels of each map of the `pyramid`."""
    finest = 0
    """The first of those maps that a decoder should read."""
    stride: int
    """How many times smaller than the image that map is."""
    architecture: str | None = None
    weights_file: Path | None = None

    def __init__(self, size: ResNetSize) -> None:
        super().__init__()
        self.size = size

    def pyramid(self, images: Tensor) -> list[Tensor]:
        """Feature maps, from the finest to the coarsest."""
        raise NotImplementedError

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.size.frozen)


class ResNet(Encoder):
    """With basic blocks, at any width and depth."""

    def __init__(self, size: ResNetSize, channels: int = 3) -> None:
        super().__init__(size)
        self.pools = size.stem == "imagenet"
        # Without pooling, the stem's map is no finer than the first stage's.
        self.finest = 0 if self.pools else 1
        self.stride = stride = 2 if self.pools else int(size.stem)
        kernel = 7 if self.pools else max(3, (stride + 1) | 1)
        self.conv1 = Float32Conv(channels, size.width, kernel, stride, kernel // 2, bias=False)
        self.bn1 = nn.BatchNorm2d(size.width)
        self.widths = [size.width] + [size.width * 2**stage for stage in range(len(size.blocks))]
        for stage, blocks in enumerate(size.blocks, 1):
            inputs, width = self.widths[stage - 1 : stage + 1]
            first = BasicBlock(inputs, width, stride=min(stage, 2))
            rest = (BasicBlock(width, width) for _ in range(blocks - 1))
            self.add_module(f"layer{stage}", nn.Sequential(first, *rest))
        self.features = self.widths[-1] * size.grid**2
        if size.initialisation == "kaiming":
            for layer in self.modules():
                # The authors put a new first layer into torchvision's network for other inputs.
                if isinstance(layer, nn.Conv2d) and (channels == 3 or layer is not self.conv1):
                    nn.init.kaiming_normal_(layer.weight, mode="fan_out", nonlinearity="relu")

    def pyramid(self, images: Tensor) -> list[Tensor]:
        """The stem's feature map and each stage's, with `widths` channels."""
        images = images.contiguous(memory_format=torch.channels_last)
        maps = [self.bn1(to_autocast_type(self.conv1(images))).relu_()]
        x = F.max_pool2d(maps[0], 3, 2, 1) if self.pools else maps[0]
        for stage in range(1, len(self.widths)):
            x = self.get_submodule(f"layer{stage}")(x)
            maps.append(x)
        return maps

    def forward(self, images: Tensor) -> Tensor:
        x, grid = self.pyramid(images)[-1], self.size.grid
        x = x if x.shape[-1] == grid else F.adaptive_avg_pool2d(x, grid)
        # This is x.flatten(1), by a route that gives the gradient back with its channels last.
        return x.movedim(1, -1).flatten(1).unflatten(1, (grid**2, -1)).mT.flatten(1)

    def load_imagenet(self, path: Path) -> None:
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        try:
            weights = {k: v for k, v in load_file(path).items() if not k.startswith("fc.")}
            self.load_state_dict(weights)
        except (RuntimeError, SafetensorError):
            raise UserError(
                f"{self.size.weights} does not hold the weights of a ResNet of width "
                f"{self.size.width} with blocks {list(self.size.blocks)}. "
                "Name its timm model as encoder.architecture"
            ) from None
