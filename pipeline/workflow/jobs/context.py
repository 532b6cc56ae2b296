"""What a perfect network would score, and what no network at all can."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pipeline.analysis.retrieval import (
    describe_clouds,
    describe_renders,
    describe_sketches,
    nearest,
)
from pipeline.corpus.views import object_poses, scored_view
from pipeline.geometry.mise import extract_mesh
from pipeline.geometry.scores import score_prediction, surface_scores
from pipeline.geometry.solid import OuterSolid
from pipeline.progress import progress
from pipeline.seeding import generator
from pipeline.store.objects import Item, ObjectStore
from pipeline.workflow.plan.context import cloud_size, predicted_points
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan
from pipeline.workflow.truth import pose_in, true_mesh

Rows = list[dict[str, Any]]


def ceiling(plan: Plan, run_seed: RunSeed, scored: Mapping[str, int]) -> Rows:
    """The true SDF through the runs' own MISE grid; or as many true points as a run predicts."""
    settings, store = plan.study.settings, ObjectStore(plan.root, plan.datasets.index, ["sdf"])
    scoring, items = settings.scoring, _test_items(plan, store, scored)

    def best_shape(item: Item, pose: np.ndarray, points: np.ndarray) -> Any:
        if count := predicted_points(run_seed.run):
            return points[:count]
        solid = OuterSolid(true_mesh(plan, item), settings.sdf.resolution)
        return extract_mesh(
            lambda queries: solid.signed_distance(queries @ pose),
            resolution=scoring.resolution,
            refinements=scoring.refinements,
        )

    rows = []
    for item in progress(items, len(items), "objects"):
        pose = pose_in(plan, run_seed.run.frame, item)
        points, normals = _surface(store, item, pose)
        scores = score_prediction(
            best_shape(item, pose, points),
            points,
            normals,
            generator("score", *item),
            samples=scoring.samples,
            thresholds=scoring.thresholds,
            scaling=scoring.scaling,
        )
        rows.append({"item": item, "scores": scores})
    return rows


def retrieval(plan: Plan, run_seed: RunSeed, scored: Mapping[str, int]) -> Rows:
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

    items = _test_items(plan, store, scored)
    known = [item for name in run_seed.classes for item in store.items(name, "train")]
    shown = (scored_view(*item, views) for item in items)
    queries = np.vstack([describe(i, slice(v, v + 1)) for i, v in zip(items, shown, strict=True)])
    searched = progress(known, len(known), "training objects")
    matches = nearest(queries, ((item, describe(item, slice(None))) for item in searched))
    rows = []
    for item, (match, view) in progress(zip(items, matches, strict=True), len(items), "objects"):
        scores = surface_scores(
            _surface(store, match, pose_in(plan, run.frame, match, view)),
            _surface(store, item, pose_in(plan, run.frame, item)),
            thresholds=scoring.thresholds,
            scaling=scoring.scaling,
        )
        rows.append({"item": item, "scores": scores, "nearest": match, "view": view})
    return rows


def _test_items(plan: Plan, store: ObjectStore, scored: Mapping[str, int]) -> list[Item]:
    split = plan.study.settings.scoring.split
    return [item for name, most in scored.items() for item in store.items(name, split)[:most]]


def _surface(store: ObjectStore, item: Item, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    points, normals = (store.read("sdf", item, f"surface_{name}") for name in ("points", "normals"))
    return points.astype("f4") @ pose.T, normals.astype("f4") @ pose.T
