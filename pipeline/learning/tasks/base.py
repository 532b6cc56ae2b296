"""What the training loop needs from a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.experiments.runs import Run
from pipeline.learning.data import Rng, Sample
from pipeline.learning.hardware import Batch
from pipeline.learning.networks.encoders import image_encoder
from pipeline.learning.networks.resnet import Encoder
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

    # What methods need in order to serve every task

    def arguments(self, batch: Batch) -> tuple[Tensor, ...]:
        """What the network is called with."""
        return (batch["input"],)

    def packed(self, result: Any) -> Tensor:
        """What the network returns, as one tensor with a row for each item."""
        return result

    def outputs(self, network: nn.Module, batch: Batch) -> Tensor:
        return self.packed(network(*self.arguments(batch))).float()

    def loss_and_outputs(
        self, network: nn.Module, batch: Batch, loss: Loss | None = None
    ) -> tuple[Tensor, Tensor]:
        """From one forward pass, unless the loss never calls the network with `arguments`."""
        wanted, results = list(map(id, self.arguments(batch))), []

        def overhear(_: nn.Module, arguments: tuple[Any, ...], result: Any) -> None:
            if list(map(id, arguments)) == wanted:
                results.append(self.packed(result).float())

        with network.register_forward_hook(overhear):
            value = (loss or self.loss)(network, batch)
        return value, results[0] if results else self.outputs(network, batch)

    def distance(
        self, outputs: Tensor, targets: Tensor, batch: Batch, temperature: float | None = None
    ) -> Tensor:
        """How far `outputs` are from other outputs for the same batch, on the scale of the loss.

        With a `temperature`, logits are compared as softened probabilities.
        """
        return F.mse_loss(outputs, targets)

    def join(self, first: Batch, second: Batch) -> Batch:
        """One prepared batch with the rows of both, under the keys that both have."""

        def joined(a: Any, b: Any) -> Any:
            if isinstance(a, Tensor) and a.ndim:
                return torch.cat([a, b])
            return a + b if isinstance(a, list) else a

        return {key: joined(first[key], second[key]) for key in first if key in second}

    def resnet(self, size: ResNetSize, channels: int = 3) -> Encoder:
        """The image encoder that `size` describes, with its pretrained weights if it names any."""
        return image_encoder(size, channels, self.imagenet_weights)
