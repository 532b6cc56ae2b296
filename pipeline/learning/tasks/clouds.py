"""A point cloud from itself."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.learning.hardware import Batch
from pipeline.learning.networks.clouds import CloudAutoencoder
from pipeline.learning.networks.pooling import max_over_points
from pipeline.learning.tasks.base import Predictor
from pipeline.learning.tasks.shapes import ShapeTask


class CloudAutoencoding(ShapeTask):
    """Trained by the Chamfer loss."""

    def network(self) -> nn.Module:
        return CloudAutoencoder(self.recipe)

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        return chamfer_loss(network(batch["input"]), batch["input"])

    def distance(
        self, outputs: Tensor, targets: Tensor, batch: Batch, temperature: float | None = None
    ) -> Tensor:
        return chamfer_loss(outputs, targets)

    def shapes(self, network: Predictor, inputs: Tensor) -> Iterator[Any]:
        return iter(network(inputs).cpu().numpy())


def chamfer_loss(first: Tensor, second: Tensor) -> Tensor:
    """The sum of both mean distances to the other cloud, averaged over a batch of (B, N, 3)."""
    return _mean_distance(first, second) + _mean_distance(second, first)


def _mean_distance(points: Tensor, targets: Tensor) -> Tensor:
    """Only the nearest pairs have a gradient, so the table of all pairs needs none."""
    with torch.no_grad(), torch.autocast(points.device.type, enabled=False):
        # The target t nearest to a point p has the greatest 2 p.t - |t|^2.
        terms = torch.cat([2 * targets, -targets.square().sum(-1, keepdim=True)], dim=-1)
        _, nearest = max_over_points(terms @ F.pad(points, (0, 1), value=1).mT)
    return (points - targets.gather(1, nearest[..., None].expand_as(points))).norm(dim=-1).mean()
