"""The paper's networks as its authors wrote them: float32, channels first, and layer by layer.

They share no code with ours. They compute the same functions and name their parameters alike, so
the tests also hold our networks' values and gradients to theirs.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from benchmarks.peers import pictures, points
from pipeline.learning.hardware import Batch
from pipeline.learning.tasks import Task


def peer_network(task: Task) -> nn.Module:
    recipe, run = task.recipe, task.run
    match run.task:
        case "view-field":
            resnet = pictures.ResNet(recipe.encoder, 4 if run.input == "2.5d" else 3)
            encoder = nn.Sequential(resnet, nn.Linear(resnet.widths[-1], recipe.code))
            return points.Field(encoder, points.ConditionalDecoder(recipe))
        case "cloud-field":
            return points.Field(points.PointNet(recipe), points.ConditionalDecoder(recipe))
        case "plane-field":
            return points.Field(points.PlaneEncoder(recipe), points.PlaneDecoder(recipe))
        case "cloud-autoencoder":
            return points.Autoencoder(recipe)
        case "maps":
            return pictures.UResNet(recipe.encoder, run.outputs)
        case "classification":
            return pictures.Classifier(recipe, len(task.labels))
    return pictures.Autoencoder(recipe)


def peer_loss(task: Task, network: nn.Module, batch: Batch) -> Tensor:
    """Only the Chamfer loss takes long enough to need a peer of its own."""
    if task.run.task != "cloud-autoencoder":
        return task.loss(network, batch)
    distances = torch.cdist(network(batch["input"]), batch["input"])
    return distances.min(1).values.mean() + distances.min(2).values.mean()


def peer_step(task: Task, batch: Batch, device: str) -> Callable[[], None]:
    """A training step on a prepared batch, with torch's default optimiser."""
    network, recipe = peer_network(task).to(device), task.recipe
    batch = batch | {"input": batch["input"].contiguous()}
    options = {"lr": recipe.learning_rate, "weight_decay": recipe.weight_decay}
    optimiser: torch.optim.Optimizer = torch.optim.Adam(network.parameters(), **options)
    if recipe.optimiser == "sgd":
        optimiser = torch.optim.SGD(network.parameters(), momentum=0.9, **options)

    def step() -> None:
        optimiser.zero_grad()
        peer_loss(task, network, batch).backward()
        optimiser.step()

    return step
