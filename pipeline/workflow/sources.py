"""Opening the data of a trial."""

from pipeline.store.objects import ObjectStore
from pipeline.store.pictures import PictureStore, Portraits, Renders
from pipeline.workflow.plan import Plan
from pipeline.workflow.trials import Trial

MEMORY = 1 << 30
"""Bytes of small arrays that a job keeps, rather than reading them again at each step."""


def open_data(
    plan: Plan, trial: Trial, *, keep_in_memory: bool = False
) -> ObjectStore | PictureStore | Renders:
    if trial.image_set:
        return PictureStore(plan.root / trial.image_set, plan.study.image_sets[trial.run.data].path)
    objects = ObjectStore(plan.root, plan.datasets.index, trial.stages, MEMORY * keep_in_memory)
    if trial.run.data == "images":
        return Portraits(objects, plan.datasets.picture_size)
    return Renders(objects) if trial.run.data == "renders" else objects
