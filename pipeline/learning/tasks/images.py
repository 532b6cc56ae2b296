"""Autoencoding and classification of an image data set."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.learning import inputs
from pipeline.learning.data import Rng, Sample
from pipeline.learning.hardware import Batch
from pipeline.learning.metrics import scaled_ssim
from pipeline.learning.networks.classifier import Classifier
from pipeline.learning.networks.unets import ConvAutoencoder
from pipeline.learning.tasks.base import BatchScores, Predictor, Task
from pipeline.learning.tasks.logits import logit_distance
from pipeline.learning.tasks.shapes import ViewField
from pipeline.store.objects import Item


class ImageTask(Task):
    """Reads a picture and, in training, the random draws that will augment it."""

    def sample(self, item: Item, rng: Rng) -> Sample:
        sample, count = self.data.picture(item, rng), 5
        if getattr(self.recipe, "augmentation", None) == "e2e":
            count += 1
        return sample | {"draws": rng.random(count, dtype=np.float32)} if rng else sample


class ImageAutoencoding(ImageTask):
    def network(self) -> nn.Module:
        return ConvAutoencoder(self.recipe.channels, self.recipe.kernel)

    def prepare(self, batch: Batch) -> Batch:
        pictures = inputs.picture(batch, self.recipe.input_size)
        if "draws" in batch and self.recipe.augmentation == "crops":
            pictures = inputs.cropped_and_flipped(pictures, batch["draws"][:, :3])
        return {"input": pictures, "target": pictures}

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        return F.mse_loss(network(batch["input"]), batch["target"])

    def score(
        self, predictor: Predictor, batch: Batch, items: Sequence[Item], final: bool
    ) -> BatchScores:
        ssim = scaled_ssim(predictor(batch["input"]).clamp(0, 1), batch["target"])
        return BatchScores({"ssim": ssim.cpu().numpy()})


class Classification(ImageTask):
    """Class-incremental: a picture may belong to any class seen so far."""

    classes_seen = 0

    @property
    def scores_future_classes(self) -> bool:  # type: ignore[override]
        """Only where domains take their place."""
        return bool(self.run.schedule.domains)

    def network(self) -> nn.Module:
        encoder = self.resnet(self.recipe.encoder)
        return Classifier(encoder, len(self.labels), bias=self.recipe.head_bias)

    def announce(self, network: Any, seen: Sequence[str]) -> None:
        self.classes_seen = len(seen)
        network.seen.copy_(self.mask(seen))

    def mask(self, classes: Sequence[str]) -> Tensor:
        """Which logits belong to `classes`."""
        mask = torch.zeros(len(self.labels), dtype=torch.bool)
        mask[[self.labels[name] for name in classes]] = True
        return mask

    def sample(self, item: Item, rng: Rng) -> Sample:
        return super().sample(item, rng) | {"label": np.array(self.labels[item.class_name])}

    def prepare(self, batch: Batch) -> Batch:
        pictures, draws = inputs.picture(batch, self.recipe.encoder.input_size), batch.get("draws")
        if draws is None:
            pictures = inputs.standardised(pictures)
        elif self.recipe.augmentation == "e2e":
            pictures = inputs.augmented_as_e2e(pictures, draws)
        else:
            pictures = inputs.cropped_and_flipped(pictures, draws[:, :3])
            pictures = inputs.standardised(inputs.jittered(pictures, draws[:, 3:]))
        return {"input": pictures, "label": batch["label"]}

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        return self.cross_entropy(network(batch["input"]), batch["label"])

    def distance(
        self, outputs: Tensor, targets: Tensor, batch: Batch, temperature: float | None = None
    ) -> Tensor:
        return logit_distance(outputs, targets, temperature)

    def cross_entropy(
        self, logits: Tensor, labels: Tensor, weights: Tensor | None = None
    ) -> Tensor:
        if self.classes_seen == 1:  # softmax over one class has no gradient
            return -F.logsigmoid(logits.gather(1, labels[:, None])).mean()
        return F.cross_entropy(logits, labels, weights)

    def score(
        self, predictor: Predictor, batch: Batch, items: Sequence[Item], final: bool
    ) -> BatchScores:
        correct = predictor(batch["input"]).argmax(1) == batch["label"]
        return BatchScores({"accuracy": correct.cpu().numpy()})


class FrozenFeatures(Classification):
    """Classification on an encoder that another run trained, or on ImageNet's (section 7)."""

    def network(self) -> nn.Module:
        if trained := self.run.features_of:
            return ViewField(trained, None, (), self.scoring, self.imagenet_weights).network()
        return super().network()

    def announce(self, network: Any, seen: Sequence[str]) -> None:
        """The network never hears of classes."""
