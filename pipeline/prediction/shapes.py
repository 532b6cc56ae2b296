"""From a checkpoint and one input to a shape, through the task that trained the checkpoint."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from trimesh import PointCloud, Trimesh

from pipeline.errors import UserError
from pipeline.learning.data import stack
from pipeline.learning.hardware import Hardware
from pipeline.prediction.networks import ORIGINS, load_network
from pipeline.prediction.observations import observe
from pipeline.settings.scoring import ScoringSettings

NO_QUERIES = {"points": np.empty((0, 3), "f4"), "sdf": np.empty(0, "f4")}


class EmptyPrediction(UserError):
    """The network finds no surface, which is a result and not a mistake in the call."""


def predict(
    checkpoint: Path | str | nn.Module,
    source: Any,
    *,
    id: str | None = None,
    view: int | None = None,
    model: str | None = None,
    **meshing: Any,
) -> Trimesh | PointCloud:
    """The shape that a checkpoint, or a network from `load_network`, sees in one input.

    `source` is a file, an array, a PIL image or an item of `ShapeDataset`. `id` chooses an object
    of a shard. `model` is the `module:object` of a model that is not built in. `meshing` takes the
    settings `resolution`, `refinements` and `occupancy_level` of `scoring`.
    """
    is_loaded = isinstance(checkpoint, nn.Module)
    network: Any = checkpoint if is_loaded else load_network(checkpoint, model=model)  # type: ignore[arg-type]
    if network not in ORIGINS:
        raise UserError("predict takes a checkpoint, or a network that load_network returned")
    task: Any = copy.copy(ORIGINS[network].task)
    task.scoring, run = ScoringSettings.checked(**meshing), task.run
    if not {"sdf", "occupancy", "points"} & set(run.outputs):
        raise UserError(f"The checkpoint is of the run {run.name}, which predicts no 3D shape")
    seen = observe(source, run, id, view)
    hardware = Hardware(str(next(network.parameters()).device))
    with torch.no_grad():
        batch = task.prepare(hardware.send(stack([NO_QUERIES | seen.sample])))
        (shape,) = task.shapes(network, batch["input"])
    if isinstance(shape, np.ndarray):
        return PointCloud(seen.centre + seen.size * shape)
    if not len(shape.faces):
        raise EmptyPrediction(
            f"The prediction is empty: after exposure {ORIGINS[network].exposure}, {run.name} "
            f"finds no surface in {source if isinstance(source, str | Path) else 'this input'}"
        )
    return Trimesh(seen.centre + seen.size * shape.vertices, shape.faces, process=False)
