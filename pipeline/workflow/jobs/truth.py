"""A corpus object as it was scored: its mesh, and the pose that a run predicts it in."""

from typing import TYPE_CHECKING

import numpy as np

from pipeline.corpus.opening import opened
from pipeline.corpus.views import object_poses, scored_view
from pipeline.store.objects import Item
from pipeline.workflow.plan.targets import Plan

if TYPE_CHECKING:
    from trimesh import Trimesh


def true_mesh(plan: Plan, item: Item) -> "Trimesh":
    """In the normalised frame."""
    from pipeline.formats.mesh import load_mesh  # most figures never need it

    found = next(o for o in plan.study.corpus.by_class[item.class_name] if o.id == item.id)
    with opened(plan.mesh_path(found), found) as (path, axes):
        return load_mesh(path, up=axes)


def pose_in(plan: Plan, frame: str, item: Item, view: int | None = None) -> np.ndarray:
    """From the normalised frame to a run's, for one view: by default, the one that is scored."""
    if frame == "oc":
        return np.eye(3, dtype="f4")
    views = plan.study.settings.views.count
    return object_poses(*item, views)[scored_view(*item, views) if view is None else view]
