"""Pooling the features of points, by the routes that torch has fast kernels for."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def max_over_points(features: Tensor) -> tuple[Tensor, Tensor]:
    """(B, N, C) to maxima (B, C) and their indices. On a CPU, `max` takes ten times as long."""
    picture = features[:, None].permute(0, 3, 1, 2)
    values, indices = F.max_pool2d(picture, (1, features.shape[1]), return_indices=True)
    return values.flatten(1), indices.flatten(1)


class Cells:
    """The points of a batch of clouds, grouped by the cell that each lies in."""

    def __init__(self, cell: Tensor, count: int) -> None:
        """`cell` (B, N) numbers each point's cell among the `count` of its own cloud."""
        first = count * torch.arange(len(cell), device=cell.device)
        self._rows, self._count = (first[:, None] + cell).flatten(), count

    def means(self, features: Tensor) -> Tensor:
        """(B, N, C) to (B, count, C), with zeros in the empty cells."""
        sizes = self.table(torch.ones_like(features[..., :1], dtype=torch.float32), "sum")
        return self.table(features, "sum") / sizes.clamp_(min=1).to(features.dtype)

    def maxima_at_points(self, features: Tensor) -> Tensor:
        """Each point gets the maxima of its cell."""
        return _CellMaxima.apply(features, self)

    def table(self, features: Tensor, reduction: str) -> Tensor:
        """(B, N, C) to (B, count, C). Scattering whole rows of a matrix has a kernel of its own."""
        rows = features.flatten(0, 1).contiguous()
        table = rows.new_zeros(len(features) * self._count, rows.shape[1])
        index = self._rows[:, None].expand_as(rows)
        table.scatter_reduce_(0, index, rows, reduction, include_self=reduction == "sum")
        return table.unflatten(0, (len(features), -1))

    def at_points(self, table: Tensor) -> Tensor:
        """(B, count, C) to (B, N, C)."""
        return table.flatten(0, 1).index_select(0, self._rows).unflatten(0, (len(table), -1))


class _CellMaxima(torch.autograd.Function):
    """Autograd's gradient is the same, but it goes through many masks the size of the table."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, cells: Cells) -> Tensor:
        maxima = cells.at_points(cells.table(features, "amax"))
        ctx.cells = cells
        ctx.save_for_backward(features, maxima)
        return maxima

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        features, maxima = (saved.detach() for saved in ctx.saved_tensors)
        wins = torch.eq(features, maxima, out=torch.empty_like(features))
        sums, ties = (ctx.cells.at_points(ctx.cells.table(x, "sum")) for x in (gradient, wins))
        return sums * wins.div_(ties), None
