"""How fast this machine builds objects, and trains and scores a network."""

import subprocess
import sys
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import cycle, islice
from typing import Any

import torch
from pykdtree.kdtree import KDTree
from torch import Tensor, nn

from pipeline.commands.plan.sample_objects import SampleObjects, timed
from pipeline.errors import UserError
from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Batch, Hardware
from pipeline.learning.queries import OBJECTS_AT_ONCE
from pipeline.learning.tasks import TASKS
from pipeline.learning.tasks.shapes import FieldTask, ShapeTask
from pipeline.learning.trainer import Trainer
from pipeline.store.objects import Item
from pipeline.store.scores import Scores, write_scores
from pipeline.workflow.engine import PACKAGE
from pipeline.workflow.estimates.rates import Rates
from pipeline.workflow.estimates.work import Work, likeness
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

SECONDS = {"cpu": 0.4, "cuda": 3.0}
"""Of each measurement. A GPU's must outlast the start of its loaders."""
BLOAT = 0.01


class Speeds:
    """Measures each stage and each network once."""

    def __init__(self, plan: Plan) -> None:
        self.samples = SampleObjects(plan)
        self._known: dict[Hashable, Rates | UserError] = {}

    def of(self, work: Work, threads: int) -> Rates:
        run_seed = work.run_seed
        if (key := likeness(run_seed.run) if run_seed else work.subject) not in self._known:
            try:
                self._known[key] = (
                    self._network(run_seed, threads) if run_seed else self.samples.rates(key)
                )
            except UserError as error:
                self._known[key] = error
        if isinstance(found := self._known[key], UserError):
            raise found
        return found

    def _network(self, run_seed: RunSeed, threads: int) -> Rates:
        run, hardware = run_seed.run, Hardware.choose(self.samples.settings.compute, threads)
        data, items = self.samples.data(run_seed, keep_in_memory=not hardware.loader_workers)
        name = items[0].class_name
        task = TASKS[run.task](run, data, sorted({name, *run_seed.classes}), run_seed.scoring)
        trainer = Trainer(task, ((name,),), 0, hardware)
        trainer.exposure = Exposure(1, (name,), tuple(task.labels), items)
        task.announce(trainer.network, trainer.exposure.seen)

        def some(count: int) -> list[Item]:
            return list(islice(cycle(items), count))

        def train(count: int) -> None:
            batch = some(min(count, run.recipe.batch_size))
            trainer.fit(batch, steps=count // len(batch), scored="last")

        seconds, sizes = {}, {}
        if run.task != "frozen-features":
            seconds["trained"] = _each(train, run.recipe.batch_size, hardware)
        if isinstance(task, ShapeTask):
            scored, sizes["classes"] = self._score_shapes(trainer, items[:2])
            seconds |= scored
        else:
            network = trainer.network if seconds else trainer.network.get_submodule("encoder")

            def score(count: int) -> None:
                with trainer.evaluating():
                    for chunk, batch in trainer.batches(some(count)):
                        task.score(network, batch, chunk, False)

            each = _each(score, trainer.scoring_batch, hardware)
            seconds |= {"scored": each, "scored last": each}
        cpu = f"CPU, {threads} thread{'s' * (threads > 1)}"
        device = torch.cuda.get_device_name() if hardware.device == "cuda" else cpu
        return Rates(_start_up(), seconds, sizes, device)

    @torch.inference_mode()
    def _score_shapes(self, trainer: Trainer, items: list[Item]) -> tuple[dict[str, float], float]:
        """Seconds per object before and at the last exposure, and the bytes of a stored mesh."""
        device, score, shapes = trainer.hardware.device, trainer.task.score, {}
        together = min(trainer.scoring_batch, max(torch.get_num_threads(), OBJECTS_AT_ONCE[device]))
        seconds = {"scored": 0.0, "scored last": 0.0}
        for row, item in enumerate(items):
            ((chunk, batch),) = trainer.batches([item] * together)
            with as_if_trained(trainer, item, batch):
                # Untimed, since it works out the hook's answers.
                shapes[row] = score(trainer.network, batch, chunk, False).shapes[0]
                for unit in seconds:
                    given = trainer.network, batch, chunk, unit == "scored last"
                    taken = timed(score, *given, on_gpu=device == "cuda")
                    seconds[unit] += taken / together / len(items)
        write_scores(file := self.samples.plan.root / "sample.h5", [], [Scores(0, {}, shapes)], "")
        return seconds, file.stat().st_size / len(shapes)


def _each(work: Callable[[int], object], batch: int, hardware: Hardware) -> float:
    """Seconds per item, from ever more of them: first part of a batch, and then whole ones."""
    on_gpu = hardware.device == "cuda"
    work(count := batch if on_gpu else min(batch, 4))  # to warm up
    fewer, sooner = 0, 0.0  # The difference from these leaves out the start of the loaders.
    while (taken := timed(work, count, on_gpu=on_gpu)) < SECONDS[hardware.device]:
        fewer, sooner = (count, taken) if on_gpu else (0, 0)
        count = min(4 * count, batch) if count < batch else 3 * count
    return (taken - sooner) / (count - fewer)


@cache
def _start_up() -> float:
    imports = "import os, pipeline.workflow.jobs.training; os._exit(0)"
    command = [sys.executable, "-c", imports]
    return timed(lambda: subprocess.run(command, cwd=PACKAGE.parent, check=True))


def as_if_trained(trainer: Trainer, item: Item, batch: Batch) -> AbstractContextManager[Any]:
    """The decoder still runs, but answers with the item's true SDF, a little blurred and bloated.

    An untrained network's mesh is empty or fills the box, and costs nothing like a trained one's.
    """
    task = trainer.task
    if not (isinstance(task, FieldTask) and hasattr(trainer.network, "decoder")):
        return nullcontext()
    pose = batch["pose"][0].cpu().numpy()
    tree = KDTree(task.data.read("sdf", item, "points").astype("f4") @ pose.T)
    sdf, answers = task.data.read("sdf", item, "sdf") - BLOAT, {}

    def hook(decoder: nn.Module, arguments: Any, output: Tensor) -> Tensor:
        points = arguments[1].reshape(-1, 3).cpu().numpy()
        if (key := points.tobytes()) not in answers:
            values = sdf[tree.query(points, k=8)[1]].mean(1)
            answers[key] = torch.from_numpy(-1000 * values if task.occupancy else values)
        return answers[key].to(output.device).view_as(output)

    return trainer.network.get_submodule("decoder").register_forward_hook(hook)
