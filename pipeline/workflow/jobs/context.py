"""What a perfect network would score, and what no network at all can."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import batched
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.analysis.retrieval import (
    describe_clouds,
    describe_renders,
    describe_sketches,
    nearest,
)
from pipeline.analysis.shapes import score_shape, true_surface
from pipeline.analysis.visible import visible_surface
from pipeline.corpus.views import object_poses, scored_view
from pipeline.geometry.mise import extract_mesh
from pipeline.geometry.scores import surface_scores
from pipeline.geometry.solid import OuterSolid
from pipeline.progress import progress
from pipeline.settings.fingerprint import fingerprint
from pipeline.store.analyses import read_analysis, write_analysis
from pipeline.store.objects import Item, ObjectStore
from pipeline.workflow.jobs.truth import pose_in, true_mesh
from pipeline.workflow.plan.context import cloud_size, map_size, predicted_points
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

Rows = list[dict[str, Any]]
SEARCHED_AT_ONCE, SCORED_AT_ONCE = 500, 20
"""Objects between saves: under a minute's work at the paper's sizes."""
CHOOSING_OBJECTS = 20
"""Training objects of each class, at most, on which the best constants are chosen."""


def ceiling(plan: Plan, run_seed: RunSeed, scored: Mapping[str, int], folder: Path) -> Rows:
    """The true SDF through the runs' own MISE grid; or as many true points as a run predicts."""
    settings, store = plan.study.settings, ObjectStore(plan.root, plan.datasets.index, ["sdf"])

    def best_shape(item: Item, pose: np.ndarray) -> Any:
        if count := predicted_points(run_seed.run):
            return true_surface(store, item, pose)[0][:count]
        solid = OuterSolid(true_mesh(plan, item), settings.sdf.resolution)
        return extract_mesh(
            lambda queries: solid.signed_distance(queries @ pose),
            resolution=settings.scoring.resolution,
            refinements=settings.scoring.refinements,
        )

    def score(item: Item) -> dict[str, Any]:
        pose = pose_in(plan, run_seed.run.frame, item)
        scores = score_shape(store, settings.scoring, True, item, pose, best_shape(item, pose))
        return {"item": item, "scores": scores}

    return _score_each(folder, _test_items(plan, store, scored), score)


def retrieval(plan: Plan, run_seed: RunSeed, scored: Mapping[str, int], folder: Path) -> Rows:
    """The training object, in the pose of whichever of its views is nearest to the test input."""
    run, store = run_seed.run, ObjectStore(plan.root, plan.datasets.index, run_seed.stages)
    scoring, views = plan.study.settings.scoring, plan.study.settings.views.count

    def describe(item: Item, which: slice) -> np.ndarray:
        if run.input == "rgb":
            return describe_renders(store.read("rgb", item, "rgba", which))
        if run.input == "2.5d":
            maps = (store.read("sketch", item, name, which) for name in ("depth", "normals"))
            return describe_sketches(*maps)
        cloud = store.read("sdf", item, "surface_points", slice(cloud_size(run) or None))
        poses = object_poses(*item, views)[which] if run.frame == "vc" else np.eye(3)[None]
        return describe_clouds(cloud.astype("f4") @ poses.swapaxes(1, 2))

    def search(known: Sequence[Item]) -> list[Any]:
        return nearest(queries, ((item, describe(item, slice(None))) for item in known))

    def score(found: tuple[Item, Item, int]) -> dict[str, Any]:
        item, match, view = found
        scores = surface_scores(
            true_surface(store, match, pose_in(plan, run.frame, match, view)),
            true_surface(store, item, pose_in(plan, run.frame, item)),
            thresholds=scoring.thresholds,
        )
        return {"item": item, "scores": scores, "nearest": match, "view": view}

    items = _test_items(plan, store, scored)
    known = [item for name in run_seed.classes for item in store.items(name, "train")]
    shown = (scored_view(*item, views) for item in items)
    queries = np.vstack([describe(i, slice(v, v + 1)) for i, v in zip(items, shown, strict=True)])
    parts = _in_parts(folder / fingerprint(items), known, SEARCHED_AT_ONCE, search, "searches")
    best = (min(found, key=itemgetter(0)) for found in zip(*parts, strict=True))
    matches = [
        (item, Item(*match), view) for item, (_, match, view) in zip(items, best, strict=True)
    ]
    return _score_each(folder, matches, score)


def visible(plan: Plan, run_seed: RunSeed, scored: Mapping[str, int], folder: Path) -> Rows:
    """The input itself: the surface that a sketch shows, or the points of a cloud."""
    run, store = run_seed.run, ObjectStore(plan.root, plan.datasets.index, run_seed.stages)
    settings = plan.study.settings

    def shown(item: Item, pose: np.ndarray) -> Any:
        if run.input == "points":
            return true_surface(store, item, pose)[0][: cloud_size(run) or None]
        surface = visible_surface(*_sketch(store, item))
        surface.vertices = surface.vertices @ pose_in(plan, "vc", item) @ pose.T
        return surface

    def score(item: Item) -> dict[str, Any]:
        pose = pose_in(plan, run.frame, item)
        scores = score_shape(store, settings.scoring, True, item, pose, shown(item, pose))
        scores.pop("volume_iou", None)  # an open surface has no inside
        return {"item": item, "scores": scores}

    return _score_each(folder, _test_items(plan, store, scored), score)


def constant(plan: Plan, run_seed: RunSeed, scored: Mapping[str, int], folder: Path) -> Rows:
    """The one depth, and the one normal, that score best on the training objects."""
    from pipeline.learning.constants import best_constants, constant_scores  # these need torch

    store = ObjectStore(plan.root, plan.datasets.index, run_seed.stages)
    size = map_size(run_seed)
    known = (store.items(name, "train")[:CHOOSING_OBJECTS] for name in run_seed.classes)
    best = best_constants(([_sketch(store, item) for item in items] for items in known), size)

    def score(item: Item) -> dict[str, Any]:
        return {"item": item, "scores": constant_scores(best, _sketch(store, item), size)}

    return _score_each(folder, _test_items(plan, store, scored), score)


JOBS = {"ceiling": ceiling, "retrieval": retrieval, "visible": visible, "constant": constant}


def _sketch(store: ObjectStore, item: Item) -> tuple[np.ndarray, np.ndarray]:
    """Depth and normals of the view that is scored."""
    view = scored_view(*item, store.index.views)
    return store.read("sketch", item, "depth", view), store.read("sketch", item, "normals", view)


def _score_each[T](folder: Path, things: Sequence[T], score: Callable[[T], Any]) -> Rows:
    parts = _in_parts(folder, things, SCORED_AT_ONCE, lambda some: [*map(score, some)], "scores")
    return [row for part in parts for row in part]


def _in_parts[T](
    folder: Path, things: Sequence[T], size: int, work: Callable[[Sequence[T]], Any], label: str
) -> Iterator[Any]:
    """`work` of each run of `size` things. Each result is kept, for an interrupted job to find."""
    for part in progress(batched(things, size), -(-len(things) // size), label):
        if not (path := folder / f"{fingerprint(part)}.json").exists():
            write_analysis(path, work(part))
        yield read_analysis(path)


def _test_items(plan: Plan, store: ObjectStore, scored: Mapping[str, int]) -> list[Item]:
    split = plan.study.settings.scoring.split
    return [item for name, most in scored.items() for item in store.items(name, split)[:most]]
