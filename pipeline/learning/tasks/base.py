"""What the training loop needs from a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from pipeline.experiments.runs import Run
from pipeline.learning.data import Rng, Sample
from pipeline.learning.hardware import Batch
from pipeline.learning.networks.resnet import ResNet
from pipeline.settings.recipes import ResNetSize
from pipeline.settings.scoring import ScoringSettings
from pipeline.store.objects import Item
from pipeline.store.scores import MeshArrays

Predictor = Any
"""The network, or whatever a method puts in its place for scoring."""
Loss = Callable[[nn.Module, Batch], Tensor]


@dataclass
class BatchScores:
    values: dict[str, np.ndarray]
    """One value per item, by metric."""
    shapes: list[MeshArrays] = field(default_factory=list)
    """The predicted shapes, if the task has any."""


class Task(ABC):
    """An input, a target, a network, a loss and metrics."""

    scores_future_classes = True
    """Whether a score on a class that has not been taught yet means anything."""
    loss_scale = 1.0
    """Adam and Muon behave as if the loss were this many times larger."""

    def __init__(
        self,
        run: Run,
        data: Any,
        classes: Sequence[str],
        scoring: ScoringSettings,
        imagenet_weights: Path | None = None,
    ) -> None:
        """`data` is an ObjectStore if the run's data are objects, else PictureStore or Renders."""
        self.run, self.data, self.scoring = run, data, scoring
        self.recipe: Any = run.recipe
        self.labels = {name: label for label, name in enumerate(classes)}
        self.imagenet_weights = imagenet_weights

    @abstractmethod
    def network(self) -> nn.Module:
        """A new, untrained network."""

    @abstractmethod
    def sample(self, item: Item, rng: Rng) -> Sample:
        """Read one item's arrays."""

    @abstractmethod
    def prepare(self, batch: Batch) -> Batch:
        """Turn stacked samples, on the device, into an `input` and the targets."""

    @abstractmethod
    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """The mean loss of a prepared batch."""

    @abstractmethod
    def score(
        self, predictor: Predictor, batch: Batch, items: Sequence[Item], final: bool
    ) -> BatchScores:
        """Score a prepared batch. `final` says that this is the run's last exposure."""

    def validation_score(self, network: nn.Module, batch: Batch) -> Tensor:
        """What `scored: best` chooses by: a mean over the batch, of which more is better."""
        return -self.loss(network, batch)

    def announce(self, network: nn.Module, seen: Sequence[str]) -> None:  # noqa: B027
        """Hear which classes have been taught, those of the coming exposure included."""

    def resnet(self, size: ResNetSize, channels: int = 3) -> ResNet:
        """An encoder, with the ImageNet weights that the recipe names, if any."""
        encoder = ResNet(size, channels)
        if self.imagenet_weights:
            encoder.load_imagenet(self.imagenet_weights)
        return encoder
