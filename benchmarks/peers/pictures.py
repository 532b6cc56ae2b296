"""Peers that read pictures or planes. The ResNet is laid out as torchvision's is."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.settings.recipes import AutoencoderRecipe, ClassifierRecipe, PlaneRecipe, ResNetSize


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1, self.bn1 = _convolution(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = _convolution(outputs, outputs, 3), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if inputs != outputs:
            self.downsample.extend(
                [_convolution(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs)]
            )

    def forward(self, x: Tensor) -> Tensor:
        result = F.relu(self.bn1(self.conv1(x)), inplace=True)
        result = self.bn2(self.conv2(result))
        result += self.downsample(x)
        return F.relu(result, inplace=True)


class ResNet(nn.Module):
    def __init__(self, size: ResNetSize, channels: int = 3) -> None:
        super().__init__()
        self.conv1, self.bn1 = _convolution(channels, size.width, 7, 2), nn.BatchNorm2d(size.width)
        self.widths, self.stages = [size.width], list[nn.Module]()
        for number, count in enumerate(size.blocks):
            width = size.width << number
            blocks = [Block(self.widths[-1], width, 2 if number else 1)]
            blocks += [Block(width, width) for _ in range(1, count)]
            self.widths.append(width)
            self.stages.append(nn.Sequential(*blocks))
            self.add_module(f"layer{number + 1}", self.stages[-1])

    def maps(self, images: Tensor) -> list[Tensor]:
        found = [F.relu(self.bn1(self.conv1(images)), inplace=True)]
        x = F.max_pool2d(found[0], 3, stride=2, padding=1)
        return found + [x := stage(x) for stage in self.stages]

    def forward(self, images: Tensor) -> Tensor:
        return F.adaptive_avg_pool2d(self.maps(images)[-1], 1).flatten(1)


class Classifier(nn.Module):
    def __init__(self, recipe: ClassifierRecipe, classes: int) -> None:
        super().__init__()
        self.encoder = ResNet(recipe.encoder)
        self.head = nn.Linear(self.encoder.widths[-1], classes, bias=recipe.head_bias)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.encoder(images))


class UResNet(nn.Module):
    """The authors released none, so this has the layers of ours."""

    def __init__(self, size: ResNetSize, outputs: Sequence[str]) -> None:
        super().__init__()
        self.encoder, self.decoders = ResNet(size), nn.ModuleDict()
        for name in outputs:
            self.decoders[name] = _MapDecoder(self.encoder.widths, 3 if name == "normals" else 1)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        maps = self.encoder.maps(images)
        return {name: decoder(maps) for name, decoder in self.decoders.items()}


class _MapDecoder(nn.Module):
    def __init__(self, widths: list[int], channels: int) -> None:
        super().__init__()
        rising = pairwise(reversed(widths))
        self.blocks = nn.ModuleList(Block(coarse + fine, fine) for coarse, fine in rising)
        self.out = nn.Conv2d(widths[0], 4 * channels, 3, padding=1)

    def forward(self, maps: list[Tensor]) -> Tensor:
        x = maps[-1]
        for block, finer in zip(self.blocks, maps[-2::-1], strict=True):
            x = block(torch.cat([F.interpolate(x, finer.shape[2:]), finer], 1))
        return F.pixel_shuffle(self.out(x), 2)


class UNet(nn.Module):
    def __init__(self, recipe: PlaneRecipe) -> None:
        super().__init__()
        self.down, self.enlarge, self.up = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        width = recipe.filters
        self.down.append(self._level(recipe.code, width))
        for _ in range(1, recipe.levels):
            self.down.append(self._level(width, 2 * width))
            self.enlarge.insert(0, nn.ConvTranspose2d(2 * width, width, 2, stride=2))
            self.up.insert(0, self._level(2 * width, width))
            width *= 2
        self.out = nn.Conv2d(recipe.filters, recipe.code, 1)

    @staticmethod
    def _level(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(
            *(nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(outputs, outputs, 3, padding=1), nn.ReLU()),
        )

    def forward(self, x: Tensor) -> Tensor:
        kept: list[Tensor] = []
        for level in self.down:
            kept.append(x := level(F.max_pool2d(x, 2) if kept else x))
        for enlarge, level, earlier in zip(self.enlarge, self.up, kept[-2::-1], strict=True):
            x = level(torch.cat([enlarge(x), earlier], 1))
        return self.out(x)


class Autoencoder(nn.Module):
    def __init__(self, recipe: AutoencoderRecipe) -> None:
        super().__init__()
        width, kernel = recipe.channels, recipe.kernel
        self.first = nn.Conv2d(3, width, 3, padding=1)
        self.down = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(3))
        *up, last = (
            nn.ConvTranspose2d(width, outputs, kernel, stride=2, padding=kernel // 2 - 1)
            for outputs in (width, width, width, 3)
        )
        self.up, self.last = nn.ModuleList(up), last

    def forward(self, images: Tensor) -> Tensor:
        x = images - 0.5
        for layer in (self.first, *self.down):
            x = F.max_pool2d(F.relu(layer(x)), 2)
        for layer in self.up:
            x = F.relu(layer(x))
        return self.last(x) + 0.5
