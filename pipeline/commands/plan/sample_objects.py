"""A few of the study's objects, built by the real jobs: to time those, and to train on."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from pipeline.blender import require_blender
from pipeline.corpus.corpus import Corpus
from pipeline.errors import UserError
from pipeline.seeding import generator, stable_seed
from pipeline.settings.schema import Settings
from pipeline.store.objects import DatasetIndex, Item
from pipeline.store.pictures import write_pictures
from pipeline.store.shards import read_reasons
from pipeline.worker import Worker
from pipeline.workflow.engine.gpus import visible_gpus
from pipeline.workflow.estimates.rates import Rates
from pipeline.workflow.jobs.data import open_data
from pipeline.workflow.jobs.meshes import generate_corpus
from pipeline.workflow.jobs.shards import build_shard
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

CLASS = "sample"
OBJECTS = 8
RGB_PIXELS = 50 * 256**2
"""Cycles gets as many of the objects as fit into this, and at least one."""


def timed(work: Callable[..., object], *arguments: object, on_gpu: bool = False) -> float:
    """Wall time; or on the CPU, CPU time if that is less, so a busy machine looks no slower."""

    def cpu_time() -> float:
        return time.process_time() + sum(os.times()[2:4])  # with the children that have ended

    wall, cpu = time.perf_counter(), cpu_time()
    work(*arguments)
    wall, cpu = time.perf_counter() - wall, cpu_time() - cpu
    return wall if on_gpu else min(wall, cpu)


class SampleObjects:
    """Writes under the plan's root, so that must be the mirror of a dry run."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.settings = plan, plan.study.settings
        usable = {found.id: found for found in plan.study.corpus.objects if not found.problem}
        chosen = sorted(usable, key=lambda id: stable_seed("sample", id))[:OBJECTS]
        self.objects = [usable[id]._replace(class_name=CLASS, split="train") for id in chosen]
        self._built: dict[str, tuple[str, Rates]] = {}

    def rates(self, stage: str) -> Rates:
        if stage not in self._built:
            self._built[stage] = self._measure(stage)
        return self._built[stage][1]

    def _measure(self, stage: str) -> tuple[str, Rates]:
        """Start-up is told from work by also building one object at next to no size."""
        settings, device = self.settings, self._cycles_device() if stage == "rgb" else "CPU"
        fit = max(1, RGB_PIXELS // (settings.views.count * settings.views.size**2))
        count = len(self.objects[:fit] if stage == "rgb" else self.objects)
        if device == "CPU":
            settings = settings.but(compute=settings.compute.but(device="cpu"))
        sdf = settings.sdf.but(samples=64, surface_points=64, resolution=32)
        for side in (16,) if device == "CPU" else (17, 16):  # a GPU may first compile its kernels
            least = settings.but(views=settings.views.but(count=1, size=side), sdf=sdf)
            _, start_up = self._build(stage, least, 1, device)
        shard, seconds = self._build(stage, settings, count, device)
        if all(reasons := read_reasons(self.plan.root / shard).values()):
            raise UserError(f"all objects that were tried are skipped: {min(reasons)}")
        each = max(seconds - start_up, 0) / count
        size = (self.plan.root / shard).stat().st_size / count
        return shard, Rates(start_up, {"objects": each}, {"objects": size}, device)

    def _cycles_device(self) -> str:
        require_blender()
        device = self.settings.compute.device
        if device != "cuda" and not visible_gpus():
            return "CPU"
        with Worker(self.settings.corpus.time_limit, restart_after=1) as worker:
            return worker.call("pipeline.render.blender:choose_device", device)

    def _build(self, stage: str, settings: Settings, count: int, device: str) -> tuple[str, float]:
        # With `max_skipped` at 1 the job finishes, and its shard says what went wrong.
        settings = settings.but(corpus=settings.corpus.but(max_skipped=1, shard_size=OBJECTS))
        corpus = Corpus(self.objects[:count])
        plan = Plan(replace(self.plan.study, settings=settings, corpus=corpus))
        if (builtin := plan.datasets.builtin_corpus) and not (plan.root / builtin).exists():
            generate_corpus(plan, builtin, 1)
        (shard,) = plan.datasets.index.shards[stage][CLASS]
        build = partial(build_shard, plan, shard, 1, stage=stage)
        return shard, timed(build, on_gpu=device != "CPU")

    def data(self, run_seed: RunSeed, *, keep_in_memory: bool) -> tuple[object, list[Item]]:
        """A store like the run's, and some training items in it."""
        plan, rng = Plan(self.plan.study), generator("sample")
        if run_seed.image_set:
            name = CLASS
            is_cifar = plan.study.image_sets[run_seed.run.data].layout == "cifar-100"
            size = 32 if is_cifar else plan.datasets.picture_size
            listing = [(name, "train", str(number)) for number in range(OBJECTS)]
            pixels = rng.integers(256, size=(OBJECTS, size, size, 3), dtype=np.uint8)
            write_pictures(plan.root / run_seed.image_set, size, pixels, listing)
        else:
            name, plan.datasets.index = self._index(run_seed.stages)
            if not (backgrounds := plan.root / plan.datasets.backgrounds).exists():
                size = self.settings.views.size
                pixels = rng.integers(256, size=(OBJECTS, size, size, 3), dtype=np.uint8)
                write_pictures(backgrounds, size, pixels)
        data = open_data(plan, run_seed, keep_in_memory=keep_in_memory)
        if not (items := data.items(name, "train")[:OBJECTS]):
            raise UserError(f"{run_seed.run.name} has no usable object in class {name}")
        return data, items

    def _index(self, stages: tuple[str, ...]) -> tuple[str, DatasetIndex]:
        """A class that is built already, which needs no Blender; or else the sample objects."""
        datasets = self.plan.datasets
        for name in self.plan.study.corpus.classes:
            shards = [shard for stage in stages for shard in datasets.index.shards[stage][name]]
            if all((self.plan.root / shard).exists() for shard in shards):
                return name, datasets.index
        for stage in stages:
            self.rates(stage)
        own = {stage: {CLASS: [self._built[stage][0]]} for stage in stages}
        splits = {CLASS: {found.id: found.split for found in self.objects}}
        return CLASS, replace(datasets.index, shards=own, splits=splits)
