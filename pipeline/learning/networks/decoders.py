"""Decoders that give a field's value at query points."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.learning.networks.norms import ConditionalNormReLU
from pipeline.learning.networks.precision import Float32Linear, to_autocast_type
from pipeline.learning.networks.recomputation import recomputed_if_large
from pipeline.settings.recipes import FieldRecipe, PlaneRecipe

FREQUENCY = 5.0
"""The spread of the waves' frequencies, in radians per unit of length (Tancik et al., 2020)."""


class FourierFeatures(nn.Module):
    """Points (..., 3) to features: linear in their coordinates and in `waves` fixed plane waves."""

    frequencies: Tensor

    def __init__(self, width: int, waves: int) -> None:
        super().__init__()
        self.register_buffer("frequencies", FREQUENCY * torch.randn(3, waves))
        self.linear = Float32Linear(3 + 2 * waves, width)

    def forward(self, points: Tensor) -> Tensor:
        with torch.autocast(points.device.type, enabled=False):
            phases = points @ self.frequencies
        return to_autocast_type(
            self.linear(torch.cat([points, phases.sin() / 4, phases.cos() / 4], dim=-1))
        )


class ConditionalDecoder(nn.Module):
    """OccNet's decoder: pre-activation residual blocks, conditioned on one code per object."""

    def __init__(self, recipe: FieldRecipe) -> None:
        super().__init__()
        code, width, blocks = recipe.code, recipe.width, recipe.blocks
        self.lift = FourierFeatures(width, recipe.waves)
        self.norms = nn.ModuleList(ConditionalNormReLU(width) for _ in range(2 * blocks + 1))
        # Batch norm would cancel these layers' biases.
        self.layers = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(2 * blocks))
        self.modulation = nn.Linear(code, 2 * width * len(self.norms))
        self.out = Float32Linear(width, 1)
        for start_at_zero in (self.modulation, *self.layers[1::2]):
            for parameter in start_at_zero.parameters():
                nn.init.zeros_(parameter)

    def forward(self, code: Tensor, points: Tensor) -> Tensor:
        """Codes (B, code) and points (B, N, 3) to values (B, N)."""
        modulation = self.modulation(code).view(len(code), 2, len(self.norms), -1)
        modulation = modulation.expand(len(points), -1, -1, -1)  # one code may serve every row
        scales, shifts = modulation.movedim(0, 2).contiguous().to(self.out.weight.dtype)
        conditions = list(zip(1 + scales, shifts, strict=True))
        x = self.lift(points.transpose(0, 1).contiguous())  # the norms take the points first
        for i in range(0, len(self.layers), 2):
            hidden = self.layers[i](self.norms[i](x, *conditions[i]))
            x = self.layers[i + 1](self.norms[i + 1](hidden, *conditions[i + 1])).add_(x)
        return self.out(self.norms[-1](x, *conditions[-1])).squeeze(-1).T.contiguous()


class ResidualMLP(nn.Module):
    """A pre-activation residual block without normalisation."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, outputs)
        self.second = nn.Linear(outputs, outputs)
        self.skip = nn.Linear(inputs, outputs, bias=False) if inputs != outputs else nn.Identity()
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.skip(x) + self.residual(x)

    def residual(self, x: Tensor) -> Tensor:
        return self.second(self.first(x.relu()).relu())


class PlaneDecoder(nn.Module):
    """ConvOccNet's decoder: each query looks up its own features on the xz plane."""

    def __init__(self, recipe: PlaneRecipe) -> None:
        super().__init__()
        code, width, blocks = recipe.code, recipe.width, recipe.blocks
        self.side, self.align_corners = recipe.side, recipe.align_corners
        self.lift = FourierFeatures(width, recipe.waves)
        self.conditions = nn.ModuleList(nn.Linear(code, width) for _ in range(blocks))
        self.blocks = nn.ModuleList(ResidualMLP(width, width) for _ in range(blocks))
        self.out = Float32Linear(width, 1)

    def forward(self, plane: Tensor, points: Tensor) -> Tensor:
        """Planes (B, code, z, x) and points (B, N, 3) to values (B, N)."""
        where = points[:, None, :, ::2] * (2 / self.side)
        local = F.grid_sample(
            plane.float(), where, padding_mode="border", align_corners=self.align_corners
        )
        local = to_autocast_type(local.squeeze(2).transpose(1, 2)).contiguous()
        x = self.lift(points)
        for condition, block in zip(self.conditions, self.blocks, strict=True):
            x = recomputed_if_large(block, x + condition(local))
        return self.out(x.relu()).squeeze(-1)


class FieldNetwork(nn.Module):
    """SDFNet, OccNet and their variants: an encoder, and a decoder that its output conditions."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module) -> None:
        super().__init__()
        self.encoder, self.decoder = encoder, decoder

    def forward(self, inputs: Tensor, points: Tensor) -> Tensor:
        return self.decoder(self.encoder(inputs), points)
