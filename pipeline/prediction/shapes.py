"""From a checkpoint and one input to a shape, through the task that trained the checkpoint."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from trimesh import PointCloud, Trimesh

from pipeline.errors import UserError
from pipeline.experiments.runs import Options, Run
from pipeline.experiments.schedules import Schedule
from pipeline.learning.data import stack
from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS
from pipeline.prediction.observations import observe
from pipeline.settings.recipes import CloudRecipe, PlaneRecipe, ViewRecipe
from pipeline.settings.scoring import ScoringSettings
from pipeline.store.checkpoints import load_checkpoint

NO_QUERIES = {"points": np.empty((0, 3), "f4"), "sdf": np.empty(0, "f4")}


def predict(
    checkpoint: Path | str,
    source: Path | str,
    *,
    id: str | None = None,
    view: int | None = None,
    model: str | None = None,
    **meshing: Any,
) -> Trimesh | PointCloud:
    """The shape that a checkpoint sees in an image, a stored view or a point cloud.

    `id` chooses an object of a shard. `model` is the `module:object` of a model that is not built
    in. `meshing` takes the settings `resolution`, `refinements` and `occupancy_level` of `scoring`.
    """
    checkpoint = Path(checkpoint)
    content = _load(checkpoint)
    run = _run_of(checkpoint, content["run"], model)
    seen = observe(Path(source), run, id, view)
    task: Any = TASKS[run.task](run, None, content["classes"], ScoringSettings.checked(**meshing))
    network = Hardware().place(task.network()).eval()
    try:
        network.load_state_dict(content["best"] or content["network"])
    except RuntimeError:
        raise UserError(f"The weights in {checkpoint} do not fit {run.task} as it is now") from None
    with torch.inference_mode():
        batch = task.prepare(Hardware().send(stack([NO_QUERIES | seen.sample])))
        (shape,) = task.shapes(network, batch["input"])
    if isinstance(shape, np.ndarray):
        return PointCloud(seen.centre + seen.size * shape)
    if not len(shape.faces):
        raise UserError(
            f"The prediction is empty: after exposure {content['exposure']}, "
            f"{run.name} finds no surface in {source}"
        )
    return Trimesh(seen.centre + seen.size * shape.vertices, shape.faces, process=False)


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
    name, task, recipe = described["name"], described["task"], described["recipe"]
    if not {"sdf", "occupancy", "points"} & set(described["outputs"]):
        raise UserError(f"{path} is of the run {name}, which predicts no 3D shape")
    if not model and task not in TASKS:
        raise UserError(
            f"{path} needs the model {task!r}, which is not built in. "
            "If you have that code and trust it, name it with --model"
        )
    cloud_kind = PlaneRecipe if "plane" in recipe else CloudRecipe
    return Run(
        name,
        model or task,
        (cloud_kind if described["input"] == "points" else ViewRecipe).checked(**recipe),
        Schedule("batch"),
        input=described["input"],
        outputs=tuple(described["outputs"]),
        frame=described["frame"],
        options=Options(described["options"]),
    )
