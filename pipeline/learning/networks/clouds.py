"""Encoders of point clouds, and the point-cloud autoencoder."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from pipeline.learning.networks.decoders import ResidualMLP
from pipeline.learning.networks.precision import Float32Linear, to_autocast_type
from pipeline.learning.networks.recomputation import recomputed_if_large
from pipeline.learning.networks.unets import UNet
from pipeline.settings.recipes import CloudRecipe, PlaneRecipe


class PointNet(nn.Module):
    """Clouds (B, N, 3) to codes (B, width): residual blocks with max pooling between them."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.lift = Float32Linear(3, 2 * width)
        self.blocks = nn.ModuleList(ResidualMLP(2 * width, width) for _ in range(blocks))
        self.out = nn.Linear(width, width)

    def per_point(self, cloud: Tensor, pool: Callable[[Tensor], Tensor]) -> Tensor:
        """(B, N, width). `pool` gives each point the maximum over its neighbourhood."""

        def with_pooled(block: nn.Module, x: Tensor) -> Tensor:
            return block(torch.cat([x, pool(x)], dim=-1))

        x = recomputed_if_large(self.blocks[0], to_autocast_type(self.lift(cloud)))
        for block in self.blocks[1:]:
            x = recomputed_if_large(partial(with_pooled, block), x)
        return x

    def forward(self, cloud: Tensor) -> Tensor:
        x = self.per_point(cloud, lambda x: x.max(1, keepdim=True).values.expand_as(x))
        return self.out(x.max(1).values.relu())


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
        cell = (xz[..., 1] * self.cells + xz[..., 0])[..., None]

        def per_cell(x: Tensor, reduction: str) -> Tensor:
            empty = x.new_zeros(len(x), self.cells**2, x.shape[-1])
            return empty.scatter_reduce(1, cell.expand_as(x), x, reduction, include_self=False)

        x = self.pointnet.per_point(
            cloud, lambda x: per_cell(x, "amax").gather(1, cell.expand_as(x))
        )
        plane = per_cell(self.pointnet.out(x), "mean").unflatten(1, (self.cells, self.cells))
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
