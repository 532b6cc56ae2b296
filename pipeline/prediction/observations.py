"""A user's input as the arrays that a task would have read from the dataset."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from PIL import Image

from pipeline.corpus.views import object_poses, scored_view
from pipeline.errors import UserError
from pipeline.experiments.runs import INPUT_STAGE, Run
from pipeline.learning.data import Sample
from pipeline.prediction.photographs import any_background, read_photograph
from pipeline.seeding import generator
from pipeline.settings.section import unknown
from pipeline.store import formats
from pipeline.store.objects import DatasetIndex, Item, ObjectStore
from pipeline.store.shards import read_reasons
from pipeline.store.single_files import CLOUD_SUFFIXES, as_points, load_arrays, read_cloud

ARRAYS = {"2.5d": ("depth", "normals"), "rgb": ("rgba",)}
CHANNELS = {"depth": (), "normals": (3,), "rgba": (4,)}
NEEDS = {
    "2.5d": "depth and normals: an .h5 from `cshapes render`, a sketch shard, or a dataset's item",
    "rgb": "an image, an .h5 from `cshapes render`, or an rgb shard",
    "points": f"a point cloud ({', '.join(CLOUD_SUFFIXES)}), or an sdf shard",
}
UNTURNED = np.eye(3, dtype="f4")


@dataclass(frozen=True)
class Observation:
    """`centre + size * points` takes a prediction back to the input's own units."""

    sample: Sample
    centre: np.ndarray = field(default_factory=lambda: np.zeros(3))
    size: float = 1


def observe(source: Any, run: Run, id: str | None, view: int | None) -> Observation:
    """`source` is a path, an array or tensor, a PIL image, or an item of `ShapeDataset`."""
    if isinstance(source, str | os.PathLike):
        return _from_file(Path(source), run, id, view)
    if (id, view) != (None, None):
        raise UserError("Only a file of stored views takes an id or a view")
    if isinstance(source, Mapping):
        return Observation(_from_item(source, run))
    if run.input == "rgb":
        picture = source if isinstance(source, Image.Image) else _as_array(source)
        return Observation(_on_background(read_photograph(picture)) | {"pose": UNTURNED})
    if run.input == "points" and not isinstance(source, Image.Image):
        return _from_cloud(as_points("The input", _as_array(source)), "The input", run.recipe)
    raise _wrong_kind(f"this {type(source).__name__}", run)


def _as_array(values: Any) -> np.ndarray:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def _from_item(item: Mapping[str, Any], run: Run) -> Sample:
    """Its arrays are used as they are."""
    if run.input == "points" and "cloud" in item:
        cloud = as_points("The item's cloud", _as_array(item["cloud"]))
        return {"cloud": cloud.astype("f4"), "pose": UNTURNED}
    names = ARRAYS.get(run.input, ())
    if not names or not all(name in item for name in names):
        raise _wrong_kind("this item", run)
    arrays = {name: _as_array(item[name]) for name in names}
    side = (*arrays[names[0]].shape, 0)[0]
    for name in names:
        if arrays[name].shape != (side, side, *CHANNELS[name]):
            raise UserError(
                f"The item's {name} has shape {arrays[name].shape}: not one square view"
            )
    if run.input == "rgb":
        arrays = _on_background(arrays["rgba"])
        arrays["background"] = _as_array(item.get("background", arrays["background"]))
    return arrays | {"pose": UNTURNED}


def _from_file(path: Path, run: Run, id: str | None, view: int | None) -> Observation:
    if not path.is_file():
        raise UserError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
    if h5py.is_hdf5(path):
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs.get("format") == "shard":
                return Observation(_from_shard(path, file.attrs, run, id, view))
            if id is not None:
                raise UserError(f"{path} is not a shard, so it takes no --id")
            return Observation(_from_views(path, file, run, view or 0) | {"pose": UNTURNED})
    if (id, view) != (None, None):
        raise UserError(f"{path} holds no stored views, so it takes neither --id nor --view")
    if path.suffix.lower() == ".npz" and "pose" in (arrays := load_arrays(path)):
        return Observation(_from_item(arrays, run))  # as `cshapes export` writes them
    is_cloud = path.suffix.lower() in CLOUD_SUFFIXES
    if run.input != ("points" if is_cloud else "rgb"):
        raise _wrong_kind(path, run)
    if is_cloud:
        return _from_cloud(read_cloud(path), path, run.recipe)
    return Observation(_on_background(read_photograph(path)) | {"pose": UNTURNED})


def _from_cloud(points: np.ndarray, name: Path | str, recipe: Any) -> Observation:
    """Normalised like a mesh, and drawn at random, or repeated, to the size that was trained on."""
    points = points.astype("f8")
    if not len(points) or not (size := np.ptp(points, axis=0).max()):
        raise UserError(f"{name} must hold at least two different points")
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    rows = np.resize(generator("cloud").permutation(len(points)), recipe.cloud)
    return Observation({"cloud": (points[rows] - centre) / size, "pose": UNTURNED}, centre, size)


def _from_views(path: Path, file: h5py.File, run: Run, view: int) -> Sample:
    names = ARRAYS.get(run.input, ())
    if not names or not all(name in file for name in names):
        raise _wrong_kind(path, run)
    views, side = (*file[names[0]].shape, 0, 0)[:2]
    for name in names:
        if file[name].shape != (views, side, side, *CHANNELS[name]):
            raise UserError(f"{path}: {name} is not a stack of square views, as in docs/formats.md")
    _check_view(path, view, views)
    arrays = {name: file[name][view] for name in names}
    return _on_background(arrays["rgba"]) if run.input == "rgb" else arrays


def _from_shard(path: Path, attributes: Any, run: Run, id: str | None, view: int | None) -> Sample:
    """By default, just what the evaluation sees of the object."""
    stage, name, recipe = INPUT_STAGE[run.input], attributes["class"], run.recipe
    if attributes["stage"] != stage:
        raise _wrong_kind(path, run)
    reasons = read_reasons(path)
    if id is None:
        raise UserError(f"{path} is a shard; choose an object, as in --id {next(iter(reasons))}")
    if id not in reasons or reasons[id]:
        why = f"{id} was skipped: {reasons[id]}" if id in reasons else unknown("id", id, reasons)
        raise UserError(f"{path}: {why}")
    item, backgrounds = Item(name, id), _backgrounds_beside(path) if stage == "rgb" else None
    index = DatasetIndex({stage: {name: [str(path.absolute())]}}, {}, str(backgrounds), 0)
    store = ObjectStore(Path(), index, [stage])
    if stage == "sdf":
        part = store.window(item, "surface_points", recipe.cloud, None)  # type: ignore[attr-defined]
        turned = view is not None and run.frame == "vc"
        pose = object_poses(*item, (view or 0) + 1)[-1] if turned else UNTURNED
        return {"cloud": store.read(stage, item, "surface_points", part), "pose": pose}
    poses = store.read(stage, item, "poses")
    view = scored_view(*item, len(poses)) if view is None else view
    _check_view(path, view, len(poses))
    if backgrounds:
        return store.render(item, view, None) | {"pose": poses[view]}
    arrays = {array: store.read(stage, item, array, view) for array in ARRAYS[run.input]}
    return (_on_background(arrays["rgba"]) if stage == "rgb" else arrays) | {"pose": poses[view]}


def _backgrounds_beside(shard: Path) -> Path | None:
    """The latest of the right size, if the shard still lies in its results folder."""
    with formats.reading(shard, "shard") as file:
        size = round(2 * file.attrs["intrinsics"][0, 2])
    found = shard.absolute().parent.parent.glob("backgrounds-*.h5")
    for path in sorted(found, key=lambda path: -path.stat().st_mtime):
        with formats.reading(path, "pictures") as file:
            if file.attrs["size"] == size:
                return path
    return None


def _on_background(rgba: np.ndarray) -> Sample:
    return {"rgba": rgba, "background": any_background(len(rgba))}


def _check_view(path: Path, view: int, views: int) -> None:
    if not 0 <= view < views:
        raise UserError(f"{path} has views 0 to {views - 1}, and no view {view}")


def _wrong_kind(source: Path | str, run: Run) -> UserError:
    return UserError(f"{run.name} cannot read {source}. It needs {NEEDS[run.input]}")
