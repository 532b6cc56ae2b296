"""3D shape from one view or from a point cloud (section 4.1)."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.linalg import matrix_power
from torch import Tensor, nn

from pipeline.geometry.conventions import SURFACE_LEVEL
from pipeline.learning import inputs
from pipeline.learning.data import Rng, Sample
from pipeline.learning.domains import choose_view
from pipeline.learning.hardware import Batch, thread_pool
from pipeline.learning.metrics import iou
from pipeline.learning.networks.clouds import PlaneEncoder, PointNet
from pipeline.learning.networks.decoders import ConditionalDecoder, FieldNetwork, PlaneDecoder
from pipeline.learning.queries import OBJECTS_AT_ONCE, field_values
from pipeline.learning.tasks.base import BatchScores, Predictor, Task
from pipeline.learning.tasks.logits import logit_distance
from pipeline.store.objects import Item

NEAR_SURFACE = 0.01
_QUARTER, _MIRROR = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]), np.diag([-1, 1, 1])
TURNS = np.array(
    [[matrix_power(_QUARTER, n), matrix_power(_QUARTER, n) @ _MIRROR] for n in range(4)], "f4"
)
"""What mirroring a picture or not, then turning it left by quarters, does to the viewer frame."""


class ShapeTask(Task):
    """Reads an object's input in one pose, and scores a predicted shape against its surface."""

    @abstractmethod
    def shapes(self, network: Predictor, inputs: Tensor) -> Iterator[Any]:
        """Each input's predicted mesh or point array, in the run's frame."""

    def sample(self, item: Item, rng: Rng) -> Sample:
        view, pose = choose_view(self.data, item, rng)
        pose = pose if self.run.frame == "vc" else np.eye(3, dtype="f4")
        if self.run.input == "2.5d":
            seen = {
                name: self.data.read("sketch", item, name, view) for name in ("depth", "normals")
            }
        elif self.run.input == "rgb":
            seen = self.data.render(item, view, rng)
        else:
            part = self.data.window(item, "surface_points", self.recipe.cloud, rng)
            seen = {"cloud": self.data.read("sdf", item, "surface_points", part)}
        return seen | {"pose": pose}

    def prepare(self, batch: Batch) -> Batch:
        return batch | {"input": self.input(batch)}

    def input(self, batch: Batch) -> Tensor:
        if self.run.input == "points":
            return batch["cloud"].float() @ batch["pose"].mT
        size = self.recipe.encoder.input_size
        if self.run.input == "rgb":
            return inputs.standardised(inputs.picture(batch, size))
        return inputs.sketch_input(batch, size, self.recipe.background_depth)

    def score(
        self, predictor: Predictor, batch: Batch, items: Sequence[Item], final: bool
    ) -> BatchScores:
        from pipeline.analysis.shapes import score_shape  # training jobs never need it

        score = partial(score_shape, self.data, self.scoring, final)
        predictions = list(self.shapes(predictor, batch["input"]))
        with thread_pool() as pool:
            rows = list(pool.map(score, items, batch["pose"].cpu().numpy(), predictions))
        shapes = [
            (s, np.empty((0, 3))) if isinstance(s, np.ndarray) else (s.vertices, s.faces)
            for s in predictions
        ]
        return BatchScores(
            {name: np.array([row[name] for row in rows]) for name in rows[0]}, shapes
        )


class FieldTask(ShapeTask):
    """Predicts signed distance, or occupancy, at query points."""

    @property
    def occupancy(self) -> bool:
        return self.run.outputs == ("occupancy",)

    @property
    def loss_scale(self) -> float:  # type: ignore[override]
        return self.recipe.queries if self.recipe.summed_loss and not self.occupancy else 1

    def sample(self, item: Item, rng: Rng) -> Sample:
        part = self.data.window(item, "sdf", self.recipe.queries, rng)
        targets = {name: self.data.read("sdf", item, name, part) for name in ("points", "sdf")}
        return super().sample(item, rng) | targets

    def prepare(self, batch: Batch) -> Batch:
        return super().prepare(batch) | {"points": batch["points"] @ batch["pose"].mT}

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        predicted, sdf = network(batch["input"], batch["points"]), batch["sdf"]
        if self.occupancy:
            return F.binary_cross_entropy_with_logits(predicted, (sdf <= SURFACE_LEVEL).float())
        return self._sdf_error(predicted, sdf)

    def arguments(self, batch: Batch) -> tuple[Tensor, ...]:
        return batch["input"], batch["points"]

    def distance(
        self, outputs: Tensor, targets: Tensor, batch: Batch, temperature: float | None = None
    ) -> Tensor:
        if self.occupancy:
            return logit_distance(outputs[..., None], targets[..., None], temperature)
        return self._sdf_error(outputs, targets)

    def _sdf_error(self, predicted: Tensor, sdf: Tensor) -> Tensor:
        weights = torch.where(sdf.abs() <= NEAR_SURFACE, self.recipe.near_weight, 1.0)
        return (weights * (predicted - sdf).abs()).mean()

    def validation_score(self, network: nn.Module, batch: Batch) -> Tensor:
        """The mean IoU of the predicted and the true inside, over each object's queries."""
        predicted = network(batch["input"], batch["points"])
        inside = predicted >= 0 if self.occupancy else predicted <= SURFACE_LEVEL
        return iou(inside, batch["sdf"] <= SURFACE_LEVEL).nan_to_num().mean()

    def shapes(self, network: Predictor, inputs: Tensor) -> Iterator[Any]:
        from pipeline.geometry.mise import extract_meshes

        # MISE takes the inside to lie below the level, so occupancy logits change sign.
        probability = self.scoring.occupancy_level
        sign, level = (-1, math.log(1 / probability - 1)) if self.occupancy else (1, SURFACE_LEVEL)

        for codes in network.encoder(inputs).split(OBJECTS_AT_ONCE[inputs.device.type]):
            yield from extract_meshes(
                partial(field_values, network.decoder, sign, codes),
                len(codes),
                level=level,
                resolution=self.scoring.resolution,
                refinements=self.scoring.refinements,
            )


class ViewField(FieldTask):
    """SDFNet or OccNet from 2.5D or RGB."""

    def sample(self, item: Item, rng: Rng) -> Sample:
        sample = super().sample(item, rng)
        if not (rng and self.recipe.turns):
            return sample
        quarters, mirror = divmod(int(rng.integers(8)), 2)
        turn = TURNS[quarters, mirror]
        # In its own frame an object does not turn with the camera, but it is mirrored.
        moved = turn if self.run.frame == "vc" else TURNS[0, mirror]
        return sample | {"turn": turn, "pose": moved @ sample["pose"]}

    def input(self, batch: Batch) -> Tensor:
        return self._turned(super().input(batch), batch)

    @staticmethod
    def _turned(pictures: Tensor, batch: Batch) -> Tensor:
        """Only training samples have a turn."""
        return inputs.turned(pictures, batch["turn"]) if "turn" in batch else pictures

    def network(self) -> nn.Module:
        recipe = self.recipe
        resnet = self.resnet(recipe.encoder, channels=4 if self.run.input == "2.5d" else 3)
        encoder = nn.Sequential(resnet, nn.Linear(resnet.features, recipe.code))
        return FieldNetwork(encoder, ConditionalDecoder(recipe))


class CloudField(FieldTask):
    """SDFNet or OccNet from a point cloud."""

    def network(self) -> nn.Module:
        recipe = self.recipe
        decoder = ConditionalDecoder(recipe)
        return FieldNetwork(PointNet(recipe.code, recipe.blocks), decoder)


class PlaneField(FieldTask):
    """ConvSDFNet or ConvOccNet."""

    def network(self) -> nn.Module:
        recipe = self.recipe
        decoder = PlaneDecoder(recipe)
        return FieldNetwork(PlaneEncoder(recipe), decoder)
