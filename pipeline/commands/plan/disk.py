"""The disk that checkpoints will take, and the disk that is free."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import torch

from pipeline.learning.optimisers import make_optimiser
from pipeline.learning.tasks import TASKS
from pipeline.workflow.estimates.work import likeness
from pipeline.workflow.plan.run_seeds import RunSeed


def nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


def free_bytes(path: Path) -> int:
    """The file system's. A quota may allow less."""
    return shutil.disk_usage(nearest_existing(path)).free


class CheckpointSizes:
    def __init__(self) -> None:
        self._known: dict[tuple[str, int], tuple[int, int]] = {}

    def of(self, run_seed: RunSeed, exposures: Iterable[int]) -> int:
        """The bytes that stay of the checkpoints that one job writes for these exposures."""
        run = run_seed.run
        if (key := (likeness(run), len(run_seed.classes))) not in self._known:
            self._known[key] = _tensor_bytes(run_seed)
        weights, optimiser = self._known[key]
        total = 0
        for number in exposures:
            kept, is_trained = (
                run_seed.kept_as(number),
                number > 0 and run.task != "frozen-features",
            )
            has_best = is_trained and run.recipe.scored == "best" and kept != "scored"
            total += bool(kept) * (1 + has_best) * weights
            total += optimiser * (is_trained and kept == "whole")
        return total


def _tensor_bytes(run_seed: RunSeed) -> tuple[int, int]:
    """Of the weights and the optimiser. Adam keeps two moments, Muon one, and SGD none."""
    run = run_seed.run
    with torch.device("cpu" if run.code else "meta"):  # a user's code may need values
        network = TASKS[run.task](run, None, run_seed.classes, run_seed.scoring).network()
    weights = sum(tensor.nbytes for tensor in network.state_dict().values())
    if run.recipe.optimiser == "sgd":
        return weights, 0
    network.to_empty(device="cpu")  # fused Adam refuses the meta device; no page is touched
    groups = make_optimiser(run.recipe, network).param_groups
    adam, *muon = (sum(tensor.nbytes for tensor in group["params"]) for group in groups)
    return weights, 2 * adam + sum(muon)
