"""Networks from a picture to a picture."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.learning.networks.precision import Float32Conv, to_autocast_type
from pipeline.learning.networks.resnet import BasicBlock, Encoder, ResNet


class UNet(nn.Module):
    """Ronneberger et al. (2015), keeping the size and the channels of its input."""

    def __init__(self, channels: int, filters: int, levels: int, *, xavier: bool) -> None:
        super().__init__()
        widths = [filters * 2**level for level in range(levels)]
        rising = list(pairwise(reversed(widths)))
        self.down = nn.ModuleList(_two_convs(*pair) for pair in pairwise([channels, *widths]))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(a, b, 2, 2) for a, b in rising)
        self.up = nn.ModuleList(_two_convs(a, b) for a, b in rising)
        self.out = nn.Conv2d(filters, channels, 1)
        for layer in self.modules() if xavier else ():
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                nn.init.xavier_normal_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, x: Tensor) -> Tensor:
        skips = [self.down[0](x)]
        for down in self.down[1:]:
            skips.append(down(F.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for enlarge, up in zip(self.enlarge, self.up, strict=True):
            x = up(torch.cat([enlarge(x), skips.pop()], dim=1))
        return self.out(x)


def _two_convs(inputs: int, outputs: int) -> nn.Sequential:
    first, second = (nn.Conv2d(n, outputs, 3, padding=1) for n in (inputs, outputs))
    return nn.Sequential(first, nn.ReLU(inplace=True), second, nn.ReLU(inplace=True))


class UResNet(nn.Module):
    """MarrNet's sketch estimator: one ResNet encoder, and a decoder for each named output."""

    def __init__(self, encoder: Encoder, outputs: Mapping[str, int]) -> None:
        super().__init__()
        self.encoder = encoder
        self.decoders = nn.ModuleDict(
            {name: _UpDecoder(encoder, channels) for name, channels in outputs.items()}
        )

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        pyramid = self.encoder.pyramid(images)
        return {name: decode(pyramid, images.shape[-1]) for name, decode in self.decoders.items()}


class _UpDecoder(nn.Module):
    """Residual blocks that each enlarge their input and join it with the encoder's map."""

    def __init__(self, encoder: Encoder, channels: int) -> None:
        super().__init__()
        self.finest = encoder.finest
        self.crops = isinstance(encoder, ResNet)  # it pads odd sizes, where others resize them
        widths = encoder.widths[self.finest :][::-1]
        self.blocks = nn.ModuleList(_UpBlock(a + b, b) for a, b in pairwise(widths))
        self.enlargement = encoder.stride
        self.out = Float32Conv(widths[-1], channels * self.enlargement**2, 3, padding=1)

    def forward(self, pyramid: list[Tensor], size: int) -> Tensor:
        x, *skips = pyramid[self.finest :][::-1]
        for block, skip in zip(self.blocks, skips, strict=True):
            x = block(x, skip)
        x = F.pixel_shuffle(self.out(x), self.enlargement)
        if self.crops or x.shape[-1] == size:
            return x[..., :size, :size]
        return F.interpolate(x, size, mode="bilinear")


class _UpBlock(BasicBlock):
    """A residual block on a coarse map, enlarged by repeating its pixels, beside a finer one."""

    downsample: Any

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:  # type: ignore[override]
        if fine.shape[-2:] != (2 * coarse.shape[-2], 2 * coarse.shape[-1]):
            return super().forward(torch.cat([F.interpolate(coarse, fine.shape[-2:]), fine], dim=1))
        (projection, norm), parts = self.downsample, (coarse.shape[1], fine.shape[1])
        for_coarse, for_fine = self.conv1.weight.split(parts, dim=1)
        convolved = F.conv2d(fine, for_fine, padding=1) + _doubled_and_convolved(coarse, for_coarse)
        for_coarse, for_fine = projection.weight.split(parts, dim=1)
        projected = F.interpolate(F.conv2d(coarse, for_coarse), scale_factor=2)
        return self.finish(convolved, norm(F.conv2d(fine, for_fine).add_(projected)))


def _doubled_and_convolved(x: Tensor, weight: Tensor) -> Tensor:
    """As one transposed convolution by sums of the 3 x 3 weights, in 4/9 of the multiplications."""
    taps = torch.eye(4, 3, device=x.device).flip(1)
    taps = taps + taps.roll(1, 0)
    sums = torch.einsum("abyx,oiyx->iabo", torch.kron(taps, taps).view(4, 4, 3, 3), weight)
    return F.conv_transpose2d(x, sums.movedim(-1, 1), stride=2, padding=1)


class ConvAutoencoder(nn.Module):
    """Four convolutions with pooling, and four transposed ones. Pixels are on the scale 0-1."""

    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        doubling = kernel, 2, kernel // 2 - 1
        self.first = Float32Conv(3, channels, 3, padding=1)
        self.down = nn.ModuleList(nn.Conv2d(channels, channels, 3, padding=1) for _ in range(3))
        self.up = nn.ModuleList(nn.ConvTranspose2d(channels, channels, *doubling) for _ in range(3))
        self.last = nn.ConvTranspose2d(channels, 3, *doubling)

    def forward(self, images: Tensor) -> Tensor:
        # ReLU commutes with pooling, which leaves it a quarter of the values.
        x = to_autocast_type(F.max_pool2d(self.first(images - 0.5), 2)).relu_()
        for down in self.down:
            x = F.max_pool2d(down(x), 2).relu_()
        for up in self.up:
            x = _enlarged(up, x).relu()
        with torch.autocast(x.device.type, enabled=False):
            return _enlarged(self.last, x.float()) + 0.5  # a last ReLU could die on black pictures


def _enlarged(layer: Any, x: Tensor) -> Tensor:
    """`layer(x)`. Kernels of 2 x 2 do not overlap, so they are a linear layer on each pixel."""
    if layer.kernel_size != (2, 2):
        return layer(x)
    weight = layer.weight.movedim(1, -1).flatten(1)
    blocks = F.linear(x.movedim(1, -1), weight.T, layer.bias.repeat(4)).unflatten(-1, (2, -1))
    return blocks.transpose(2, 3).reshape(len(x), 2 * x.shape[2], 2 * x.shape[3], -1).movedim(-1, 1)
