"""From a checkpoint to its network, through the task that trained it."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from torch import nn

from pipeline.errors import UserError
from pipeline.experiments.runs import Options, Run
from pipeline.experiments.schedules import Schedule
from pipeline.learning.frozen import FrozenWeights
from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS, Task
from pipeline.settings import recipes
from pipeline.settings.scoring import ScoringSettings
from pipeline.store.checkpoints import load_checkpoint

RECIPES = (
    *(recipes.MapRecipe, recipes.AutoencoderRecipe, recipes.ClassifierRecipe),
    *(recipes.ViewRecipe, recipes.PixelRecipe, recipes.CloudRecipe, recipes.PlaneRecipe),
)
"""A stored recipe is of the first kind that has all of its keys."""


class Origin(NamedTuple):
    """Where a loaded network came from."""

    task: Task
    exposure: int


ORIGINS = WeakKeyDictionary[nn.Module, Origin]()


def load_network(checkpoint: Path | str, *, model: str | None = None) -> nn.Module:
    """The network that was scored, on the CPU and in evaluation mode.

    `model` is the `module:object` of a model that is not built in.
    """
    path = Path(checkpoint)
    content = _load(path)
    run, pretrained = _run_of(path, content["run"], model), content["pretrained"] or {}
    if run.encoder and pretrained:
        encoder = run.encoder.but(architecture=pretrained["architecture"])
        run = replace(run, recipe=run.recipe.but(encoder=encoder))
    weights = _frozen_weights(path, pretrained["file"]) if pretrained.get("file") else None
    task = TASKS[run.task](run, None, content["classes"], ScoringSettings(), weights)
    network = task.network()
    try:
        network.load_state_dict(FrozenWeights(network).added(content["best"] or content["network"]))
    except RuntimeError:
        raise UserError(f"The weights in {path} do not fit {run.task} as it is now") from None
    ORIGINS[network] = Origin(task, content["exposure"])
    return Hardware().place(network).eval()


def _load(path: Path) -> dict[str, Any]:
    """`load_checkpoint` takes any other file for a damaged one, and would have it deleted."""
    if not path.exists():
        raise UserError(f"{path} does not exist")
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            pickles = (name for name in archive.namelist() if name.endswith("/data.pkl"))
            headers = [archive.open(name).read(64) for name in pickles]
        if any(b"format" in header and b"checkpoint" in header for header in headers):
            return load_checkpoint(path)
    raise UserError(f"{path} is not a checkpoint (an exposure-<n>.pt of a run), or is cut short")


def _run_of(path: Path, described: dict[str, Any], model: str | None) -> Run:
    """As much of the run as its network and its input depend on."""
    task, recipe, lender = described["task"], described["recipe"], described["features_of"]
    if not model and task not in TASKS:
        raise UserError(
            f"{path} needs the model {task!r}, which is not built in. "
            "If you have that code and trust it, name it with --model"
        )
    kind = next((kind for kind in RECIPES if recipe.keys() <= kind.model_fields.keys()), None)
    if kind is None:
        raise UserError(f"{path} has settings of a later version; upgrade Continual Shapes")
    return Run(
        described["name"],
        model or task,
        kind.checked(**recipe),
        Schedule("batch"),
        input=described["input"],
        outputs=tuple(described["outputs"]),
        frame=described["frame"],
        features_of=lender and _run_of(path, lender, None),
        options=Options(described["options"]),
    )


def _frozen_weights(checkpoint: Path, name: str) -> Path:
    for folder in checkpoint.absolute().parents:
        if (folder / name).is_file():
            return folder / name
    raise UserError(
        f"{checkpoint} leaves its frozen encoder's weights to {name}, from the cache folder of "
        "its study. Copy that file beside it"
    )
