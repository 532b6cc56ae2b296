"""Opening the data of a trial."""

from pipeline.store.objects import ObjectStore
from pipeline.store.pictures import PictureStore, Portraits, Renders
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

MEMORY = 1 << 30
"""Bytes of small arrays that a job keeps, rather than reading them again at each step."""


def open_data(
    plan: Plan, run_seed: RunSeed, *, keep_in_memory: bool = False
) -> ObjectStore | PictureStore | Renders:
    if run_seed.image_set:
        return PictureStore(
            plan.root / run_seed.image_set, plan.study.image_sets[run_seed.run.data].path
        )
    objects = ObjectStore(plan.root, plan.datasets.index, run_seed.stages, MEMORY * keep_in_memory)
    if run_seed.run.data == "images":
        return Portraits(objects, plan.datasets.picture_size)
    return Renders(objects) if run_seed.run.data == "renders" else objects
