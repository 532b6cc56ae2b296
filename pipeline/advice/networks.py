"""A run's network without its data: which others are like it, and the size of its checkpoints."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pipeline.learning.optimisers import make_optimiser
from pipeline.learning.tasks import TASKS, Task
from pipeline.settings.recipes import Recipe
from pipeline.workflow.plan.run_seeds import RunSeed

DURATIONS = {"epochs", "min_steps", "gdumb_steps", "exposures_per_job"}


def task_of(run_seed: RunSeed, data: Any = None, more_classes: Iterable[str] = ()) -> Task:
    """With random weights in place of ImageNet's, which may not be here yet."""
    classes = sorted({*run_seed.classes, *more_classes})
    return TASKS[run_seed.run.task](
        run_seed.run, data, classes, run_seed.datasets.study.settings.scoring
    )


def likeness(run_seed: RunSeed) -> Hashable:
    """Equal for runs in which one sample costs the same."""
    run = run_seed.run
    sizes = run.recipe.model_dump(exclude=DURATIONS)
    sizes.get("encoder", {}).pop("weights", None)
    return run.task, run.options, run.data, run.input, len(run.outputs), str(sizes)


class CheckpointSize(NamedTuple):
    """Bytes of tensors."""

    weights: int
    optimiser: int

    @classmethod
    def of(cls, run_seed: RunSeed) -> "CheckpointSize":
        with torch.device("cpu" if run_seed.run.code else "meta"):  # a user's code may need values
            network = task_of(run_seed).network()
        weights = _bytes(network.state_dict().values())
        return cls(weights, _optimiser_bytes(run_seed.run.recipe, network))


def _optimiser_bytes(recipe: Recipe, network: torch.nn.Module) -> int:
    """Adam keeps two moments, Muon one for its own group, and SGD's is not saved."""
    if recipe.optimiser == "sgd":
        return 0
    network.to_empty(device="cpu")  # fused Adam refuses the meta device; no page is touched
    adam, *muon = (_bytes(g["params"]) for g in make_optimiser(recipe, network).param_groups)
    return 2 * adam + sum(muon)


def _bytes(tensors: Iterable[Tensor]) -> int:
    return sum(tensor.nbytes for tensor in tensors)
