"""Shape from one view with PixelSDF."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.errors import UserError
from pipeline.learning import inputs
from pipeline.learning.hardware import Batch
from pipeline.learning.networks.pixelsdf import PixelSDF
from pipeline.learning.networks.pixelsdf.surface import depth_at_centres, pixel_of, pixel_rays
from pipeline.learning.tasks.shapes import ViewField

NEAR, CLAMP, OVERSHOOT = 0.015, 0.05, 0.1
"""Distances under `NEAR` get the recipe's `near_weight`. Those over `CLAMP` need not be told
apart, so a prediction beyond it, on the right side, gets only the weight `OVERSHOOT`."""
BESIDE, CLOSE, FAR = 0.2, 2.0, 12.0
"""The odds of choosing a sample, against 1 for one near the surface: if it projects beside the
object, and if it projects onto the object from over 0.03 and over 0.1 outside it."""


class PixelField(ViewField):
    """PixelSDF from 2.5D or RGB."""

    def network(self) -> nn.Module:
        if self.run.frame != "vc" or self.run.input == "points":
            raise UserError("PixelSDF takes a 2.5D or an RGB view, and predicts in its frame (vc)")
        backbone = partial(self.resnet, self.recipe.encoder)
        return PixelSDF(self.recipe, self.run.input == "2.5d", backbone)

    def input(self, batch: Batch) -> Tensor:
        if self.run.input == "rgb":
            return super().input(batch)
        size = self.recipe.encoder.input_size
        normals, depth = (inputs.planes(batch[name], size) for name in ("normals", "depth"))
        if (stored := batch["depth"].shape[1]) != size:
            rays = pixel_rays(stored, depth.device).T.reshape(1, stored, stored, 3)
            depth = depth_at_centres(depth, normals, inputs.planes(rays, size))
        if "turn" in batch:
            normals = (batch["turn"] @ normals.flatten(2)).view_as(normals)
        return self._turned(torch.cat([normals, depth], dim=1), batch)

    def prepare(self, batch: Batch) -> Batch:
        batch = super().prepare(batch)
        if not batch["sdf"].numel():  # a prediction for a user's input has no samples
            return batch
        chosen = self._hardest(batch)
        points = batch["points"].take_along_dim(chosen[..., None], 1)
        return batch | {"points": points, "sdf": batch["sdf"].gather(1, chosen)}

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        sdf = batch["sdf"]
        error = network(batch["input"], batch["points"]) - sdf.clamp(-CLAMP, CLAMP)
        overshoots = (sdf.abs() > CLAMP) & (error * sdf > 0)
        weights = torch.where(sdf.abs() < NEAR, self.recipe.near_weight, 1.0)
        return (weights.where(~overshoots, OVERSHOOT) * error.abs()).mean()

    def _hardest(self, batch: Batch) -> Tensor:
        """Which samples to train on, (B, N).

        A pixel-aligned decoder tends to draw an object out along the lines of sight. Few of the
        stored samples lie on those lines, so they are preferred. Samples are stored shuffled, so
        a sample's place stands in for a random number.
        """
        shown = batch["depth"] if self.run.input == "2.5d" else batch["rgba"][..., 3]
        silhouettes = F.max_pool2d(self._turned((shown[:, None] > 0).float(), batch), 3, 1, 1)
        pixels = pixel_of(batch["points"].permute(2, 0, 1), shown.shape[1])
        sdf, on_object = batch["sdf"], silhouettes.flatten(1).gather(1, pixels) > 0
        odds = torch.where(sdf > 0.1, FAR, torch.where(sdf > 0.03, CLOSE, 1.0))
        places = torch.arange(1, sdf.shape[1] + 1, device=sdf.device)
        count = max(1, round(self.recipe.trained_share * sdf.shape[1]))
        return (odds.where(on_object, BESIDE) / places).topk(count, sorted=False).indices
