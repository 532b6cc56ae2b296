"""Depth, normals and silhouettes from RGB (section 4.2 and supplement C)."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.geometry.depth import relative_depth
from pipeline.learning import inputs
from pipeline.learning.data import Rng, Sample
from pipeline.learning.domains import choose_view
from pipeline.learning.hardware import Batch
from pipeline.learning.metrics import depth_accuracy, iou, normal_accuracy
from pipeline.learning.networks.unets import UResNet
from pipeline.learning.tasks.base import BatchScores, Predictor, Task
from pipeline.learning.tasks.logits import logit_distance
from pipeline.store.objects import Item

CHANNELS = {"depth": 1, "normals": 3, "silhouette": 1}


class MapPrediction(Task):
    """U-ResNet18, with a decoder for each of the run's outputs."""

    def network(self) -> nn.Module:
        outputs = {name: CHANNELS[name] for name in self.run.outputs}
        return UResNet(self.resnet(self.recipe.encoder), outputs)

    def sample(self, item: Item, rng: Rng) -> Sample:
        view, _ = choose_view(self.data, item, rng)
        names = sorted({*self.run.outputs, "silhouette"})
        targets = {name: self.data.read("sketch", item, name, view) for name in names}
        if "depth" in targets:
            targets["depth"] = relative_depth(targets["depth"])
        sample = self.data.render(item, view, rng) | targets
        if rng and self.recipe.augmented:
            return sample | {"draws": rng.random(3, "f4"), "colours": rng.permutation(3)}
        return sample

    def prepare(self, batch: Batch) -> Batch:
        size = self.recipe.encoder.input_size
        maps = {name: inputs.planes(batch[name], size) for name in CHANNELS if name in batch}
        maps["input"] = inputs.picture(batch, size)
        if "draws" in batch:
            maps = _augmented(maps, batch["draws"], batch["colours"])
        return maps | {"input": inputs.standardised(maps["input"])}

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        mask, losses = batch["silhouette"], []
        for name, predicted in network(batch["input"]).items():
            if name == "silhouette":
                losses.append(F.binary_cross_entropy_with_logits(predicted, mask))
            else:
                losses.append(_error_within(mask, predicted, batch[name]))
        return torch.stack(losses).sum()

    def packed(self, result: dict[str, Tensor]) -> Tensor:
        return torch.cat([result[name] for name in self.run.outputs], dim=1)

    def distance(
        self, outputs: Tensor, targets: Tensor, batch: Batch, temperature: float | None = None
    ) -> Tensor:
        """Depth and normals count only on the object, since nothing trains them elsewhere."""
        widths = [CHANNELS[name] for name in self.run.outputs]
        maps = zip(
            self.run.outputs, outputs.split(widths, 1), targets.split(widths, 1), strict=True
        )
        distances = [
            logit_distance(predicted[..., None], target[..., None], temperature)
            if name == "silhouette"
            else _error_within(batch["silhouette"], predicted, target)
            for name, predicted, target in maps
        ]
        return torch.stack(distances).sum()

    def score(
        self, predictor: Predictor, batch: Batch, items: Sequence[Item], final: bool
    ) -> BatchScores:
        predicted, mask, values = predictor(batch["input"]), batch["silhouette"] > 0, {}
        if "depth" in predicted:
            values["depth_accuracy"] = depth_accuracy(predicted["depth"], batch["depth"], mask)
        if "normals" in predicted:
            values["normal_accuracy"] = normal_accuracy(
                predicted["normals"], batch["normals"], mask
            )
        if "silhouette" in predicted:
            values["iou"] = iou(predicted["silhouette"] > 0, mask)
        return BatchScores({name: value.cpu().numpy() for name, value in values.items()})


def _augmented(maps: Batch, draws: Tensor, colours: Tensor) -> Batch:
    """Never turned: that the light comes from above is the best cue to a surface's slope."""
    maps = {name: inputs.cropped_and_flipped(planes, draws) for name, planes in maps.items()}
    if "normals" in maps:
        maps["normals"][:, 0] *= torch.where(draws[:, 2, None, None] < 0.5, 1, -1)
    return maps | {"input": maps["input"].take_along_dim(colours[..., None, None], 1)}


def _error_within(mask: Tensor, predicted: Tensor, target: Tensor) -> Tensor:
    return ((predicted - target).square() * mask).sum() / mask.sum().clamp(min=1)
