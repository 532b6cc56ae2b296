"""Peers that read points. Like the authors', only the conditional decoder uses convolutions."""

from collections.abc import Callable
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from benchmarks.peers.pictures import UNet
from pipeline.settings.recipes import CloudRecipe, FieldRecipe, PlaneRecipe


class Field(nn.ModuleDict):
    def __init__(self, encoder: nn.Module, decoder: nn.Module) -> None:
        super().__init__({"encoder": encoder, "decoder": decoder})

    def forward(self, inputs: Tensor, points: Tensor) -> Tensor:
        return self["decoder"](self["encoder"](inputs), points)


class ConditionalDecoder(nn.Module):
    def __init__(self, recipe: FieldRecipe) -> None:
        super().__init__()
        widths = [recipe.width] * (2 * recipe.blocks + 1) + [1]
        self.lift = nn.Conv1d(3, recipe.width, 1)
        self.layers = nn.ModuleList(_Layer(recipe.code, *pair) for pair in pairwise(widths))

    def forward(self, code: Tensor, points: Tensor) -> Tensor:
        code, x = code[..., None], self.lift(points.mT)
        for i in range(0, len(self.layers) - 1, 2):
            x = x + self.layers[i + 1](self.layers[i](x, code), code)
        return self.layers[-1](x, code).squeeze(1)


class _Layer(nn.Module):
    """Conditional batch norm, ReLU and a convolution."""

    def __init__(self, code: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(inputs, affine=False)
        self.scale, self.shift = nn.Conv1d(code, inputs, 1), nn.Conv1d(code, inputs, 1)
        self.convolution = nn.Conv1d(inputs, outputs, 1)

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        return self.convolution(F.relu(self.scale(code) * self.norm(x) + self.shift(code)))


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, outputs), nn.Linear(outputs, outputs)
        self.skip = nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.skip(x) + self.second(F.relu(self.first(F.relu(x))))


class PointNet(nn.Module):
    def __init__(self, recipe: CloudRecipe) -> None:
        super().__init__()
        code = recipe.code
        self.lift, self.out = nn.Linear(3, 2 * code), nn.Linear(code, code)
        self.blocks = nn.ModuleList(_Block(2 * code, code) for _ in range(recipe.blocks))

    def features(self, cloud: Tensor, pool: Callable[[Tensor], Tensor]) -> Tensor:
        x = self.lift(cloud)
        for number, block in enumerate(self.blocks):
            x = block(torch.cat([x, pool(x)], 2) if number else x)
        return x

    def forward(self, cloud: Tensor) -> Tensor:
        x = self.features(cloud, lambda x: x.max(1, keepdim=True)[0].expand(x.shape))
        return self.out(F.relu(x.max(1)[0]))


class Autoencoder(nn.Module):
    def __init__(self, recipe: CloudRecipe) -> None:
        super().__init__()
        self.encoder, self.decoder = PointNet(recipe), nn.Sequential()
        for pair in pairwise([recipe.code, recipe.width, 2 * recipe.width, 2 * recipe.width]):
            self.decoder.extend([nn.Linear(*pair), nn.ReLU()])
        self.decoder.append(nn.Linear(2 * recipe.width, 3 * recipe.cloud))

    def forward(self, cloud: Tensor) -> Tensor:
        return self.decoder(self.encoder(cloud)).view(cloud.shape)


class PlaneEncoder(nn.Module):
    """The authors pool with torch-scatter, for which torch's own `scatter_reduce` stands in."""

    def __init__(self, recipe: PlaneRecipe) -> None:
        super().__init__()
        self.recipe, self.pointnet, self.unet = recipe, PointNet(recipe), UNet(recipe)

    def forward(self, cloud: Tensor) -> Tensor:
        cells, width = self.recipe.plane, self.recipe.code
        place = (cloud[..., [0, 2]] / self.recipe.side + 0.5).clamp(0, 1 - 1e-5)
        column, row = (place * cells).long().unbind(2)
        index = (column + cells * row)[:, None].expand(-1, width, -1)

        def on_plane(x: Tensor, reduction: str) -> Tensor:
            plane = x.new_zeros(len(x), width, cells * cells)
            return plane.scatter_reduce(2, index, x.mT, reduction, include_self=False)

        x = self.pointnet.features(cloud, lambda x: on_plane(x, "amax").gather(2, index).mT)
        return self.unet(on_plane(self.pointnet.out(x), "mean").view(-1, width, cells, cells))


class PlaneDecoder(nn.Module):
    def __init__(self, recipe: PlaneRecipe) -> None:
        super().__init__()
        width, blocks = recipe.width, range(recipe.blocks)
        self.recipe, self.lift, self.out = recipe, nn.Linear(3, width), nn.Linear(width, 1)
        self.conditions = nn.ModuleList(nn.Linear(recipe.code, width) for _ in blocks)
        self.blocks = nn.ModuleList(_Block(width, width) for _ in blocks)

    def forward(self, plane: Tensor, points: Tensor) -> Tensor:
        grid = 2 * points[:, :, None, [0, 2]] / self.recipe.side
        local = F.grid_sample(plane, grid, "bilinear", "border", self.recipe.align_corners)
        local, x = local.squeeze(3).mT, self.lift(points)
        for number, block in enumerate(self.blocks):
            x = block(x + self.conditions[number](local))
        return self.out(F.relu(x)).squeeze(2)
