"""Encoders of point clouds, and the point-cloud autoencoder."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.learning.networks.decoders import ResidualMLP
from pipeline.learning.networks.pooling import Cells, max_over_points
from pipeline.learning.networks.precision import Float32Linear, float32_linear, to_autocast_type
from pipeline.learning.networks.recomputation import recomputed_if_large
from pipeline.learning.networks.unets import UNet
from pipeline.settings.recipes import CloudRecipe, PlaneRecipe


class PooledBlock(ResidualMLP):
    """Its input is each point's features (B, N, width), joined with pooled ones."""

    skip: nn.Linear

    def forward(self, x: Tensor, pooled: Tensor) -> Tensor:  # type: ignore[override]
        """Pooled features (B, 1, width) that all points share are multiplied only once."""
        if pooled.shape == x.shape:
            return super().forward(torch.cat([x, pooled], dim=-1))
        (first, first_pooled), (skip, skip_pooled) = (
            layer.weight.chunk(2, dim=1) for layer in (self.first, self.skip)
        )
        hidden = F.linear(x.relu(), first)
        hidden += F.linear(pooled.relu(), first_pooled, self.first.bias)
        result = F.linear(hidden.relu_(), self.second.weight)
        result += F.linear(pooled, skip_pooled, self.second.bias)
        return result.add_(F.linear(x, skip))


class PointNet(nn.Module):
    """Clouds (B, N, 3) to codes (B, width): residual blocks with max pooling between them."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.lift = Float32Linear(3, 2 * width)
        self.blocks = nn.ModuleList(PooledBlock(2 * width, width) for _ in range(blocks))
        self.out = nn.Linear(width, width)

    def per_point(self, cloud: Tensor, pool: Callable[[Tensor], Tensor]) -> Tensor:
        """(B, N, width). `pool` gives the maxima around each point, or (B, 1, width) for all."""

        def with_pooled(block: nn.Module, x: Tensor) -> Tensor:
            return block(x, pool(x))

        lifted = to_autocast_type(self.lift(cloud))
        x = recomputed_if_large(partial(self._first_block, cloud), lifted)
        for block in self.blocks[1:]:
            x = recomputed_if_large(partial(with_pooled, block), x)
        return x

    def forward(self, cloud: Tensor) -> Tensor:
        x = self.per_point(cloud, lambda x: max_over_points(x)[0][:, None])
        return self.out(max_over_points(x)[0].relu())

    def _first_block(self, cloud: Tensor, lifted: Tensor) -> Tensor:
        """Its shortcut and the lift are both linear, so together they are one layer of 3 inputs."""
        block: Any = self.blocks[0]
        weight = float32_linear(self.lift.weight.T, block.skip.weight).T
        bias = float32_linear(self.lift.bias, block.skip.weight)
        return to_autocast_type(float32_linear(cloud, weight, bias)) + block.residual(lifted)


class PlaneEncoder(nn.Module):
    """Clouds (B, N, 3) to feature planes (B, code, z, x), as in ConvOccNet."""

    def __init__(self, recipe: PlaneRecipe) -> None:
        super().__init__()
        self.cells, self.side = recipe.plane, recipe.side
        self.pointnet = PointNet(recipe.code, recipe.blocks)
        xavier = recipe.initialisation == "xavier"
        self.unet = UNet(recipe.code, recipe.filters, recipe.levels, xavier=xavier)

    def forward(self, cloud: Tensor) -> Tensor:
        xz = ((cloud[..., ::2] / self.side + 0.5) * self.cells).long().clamp(0, self.cells - 1)
        cells = Cells(xz[..., 1] * self.cells + xz[..., 0], self.cells**2)
        x = self.pointnet.per_point(cloud, cells.maxima_at_points)
        plane = cells.means(self.pointnet.out(x)).unflatten(1, (self.cells, self.cells))
        return self.unet(plane.permute(0, 3, 1, 2))


class CloudAutoencoder(nn.Module):
    """Clouds (B, N, 3) to clouds of as many points (Achlioptas et al., 2018)."""

    def __init__(self, recipe: CloudRecipe) -> None:
        super().__init__()
        width = recipe.width
        self.encoder = PointNet(recipe.code, recipe.blocks)
        self.decoder = nn.Sequential(
            *(nn.Linear(recipe.code, width), nn.ReLU()),
            *(nn.Linear(width, 2 * width), nn.ReLU()),
            *(nn.Linear(2 * width, 2 * width), nn.ReLU()),
            Float32Linear(2 * width, 3 * recipe.cloud),
        )

    def forward(self, cloud: Tensor) -> Tensor:
        return self.decoder(self.encoder(cloud)).unflatten(1, (-1, 3))
