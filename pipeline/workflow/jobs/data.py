"""Opening the data of a run."""

from dataclasses import replace

from pipeline.learning.domains import DomainStore
from pipeline.store.objects import ObjectStore
from pipeline.store.pictures import Crops, PictureStore, Renders
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

MEMORY = 1 << 30
"""Bytes of small arrays that a job keeps, rather than reading them again at each step."""
Store = ObjectStore | PictureStore | Renders


def open_data(
    plan: Plan, run_seed: RunSeed, *, keep_in_memory: bool = False
) -> Store | DomainStore:
    domains = run_seed.run.schedule.domains
    stamps = {"", *(domain.photographs for domain in domains)}
    memory = keep_in_memory * MEMORY // len(stamps)
    stores = {stamp: _open(plan, run_seed, stamp, memory) for stamp in stamps}
    if not domains:
        return stores[""]
    return DomainStore(stores[""], {domain: stores[domain.photographs] for domain in domains})


def _open(plan: Plan, run_seed: RunSeed, photographs: str, memory: int) -> Store:
    """With the backgrounds that have this stamp, or else the study's."""
    data, datasets = run_seed.run.data, plan.datasets
    if run_seed.image_set:
        return PictureStore(plan.root / run_seed.image_set, plan.study.image_sets[data].path)
    index = datasets.index
    if photographs:
        index = replace(index, backgrounds=datasets.backgrounds_of(photographs))
    objects = ObjectStore(plan.root, index, run_seed.stages, memory)
    if data == "images":
        return Crops(objects, datasets.picture_size)
    return Renders(objects) if data == "renders" else objects
