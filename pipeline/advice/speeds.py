"""How fast a network trains and is scored on this machine."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pykdtree.kdtree import KDTree
from torch import Tensor, nn

from pipeline.advice.networks import task_of
from pipeline.advice.rates import Rates, Stopwatch
from pipeline.advice.sample_objects import SampleObjects
from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Batch, Hardware
from pipeline.learning.queries import OBJECTS_AT_ONCE
from pipeline.learning.tasks.images import FrozenFeatures
from pipeline.learning.tasks.shapes import FieldTask, ShapeTask
from pipeline.learning.trainer import Trainer
from pipeline.store.objects import Item
from pipeline.store.scores import Scores, write_scores
from pipeline.workflow.plan.run_seeds import RunSeed

SECONDS = {"cpu": 0.4, "cuda": 3.0}
"""Of each measurement. A GPU's must outlast the batches that its loaders have read ahead."""
WARM_UP = {"cpu": 1, "cuda": 5}
"""Steps that are not timed."""
BLOAT = 0.01


def measure_network(run_seed: RunSeed, samples: SampleObjects, threads: int) -> Rates:
    hardware = Hardware.choose(samples.settings.compute, threads)
    data, items = samples.data(run_seed, keep_in_memory=not hardware.loader_workers)
    name = items[0].class_name
    trainer = Trainer(task_of(run_seed, data, [name]), (), 0, hardware)
    trainer.exposure = Exposure(1, (name,), tuple(trainer.task.labels), items)
    trainer.task.announce(trainer.network, trainer.exposure.seen)
    batch, seconds, sizes = run_seed.run.recipe.batch_size, {}, {}
    if not isinstance(trainer.task, FrozenFeatures):
        seconds["trained"] = _at_largest(partial(_train, trainer), items, batch, hardware)
    if isinstance(trainer.task, ShapeTask):
        scored, sizes["shown"] = _score_shapes(trainer, items, samples.plan.root / "sample.h5")
        seconds |= scored | {"seen": seconds["trained"] / 3}
    else:
        each = _at_largest(partial(_infer, trainer), items, trainer.scoring_batch, hardware)
        seconds |= dict.fromkeys(("seen", "scored", "scored last"), each)
    cpu = f"CPU, {threads} thread{'s' * (threads > 1)}"
    device = torch.cuda.get_device_name() if hardware.device == "cuda" else cpu
    return Rates(device, _start_up(), seconds, sizes)


@cache
def _start_up() -> float:
    watch = Stopwatch()
    imports = "import os, pipeline.workflow.jobs.training; os._exit(0)"
    subprocess.run([sys.executable, "-c", imports], cwd=Path(__file__).parents[2], check=True)
    return watch.read()


def _at_largest(
    seconds_for: Callable[[list[Item]], float], items: list[Item], batch: int, hardware: Hardware
) -> float:
    """Seconds per item, in a whole batch or in the largest part of one that is quick enough."""
    size = batch if hardware.device == "cuda" else min(batch, 4)
    while True:
        each = seconds_for(list(islice(cycle(items), size))) / size
        affordable = min(batch, int(SECONDS[hardware.device] / each))
        if affordable < min(batch, 2 * size) or size == batch:
            return each
        size = affordable


class _Timer:
    """Times the steps of a loop that calls `tick` before each."""

    def __init__(self, hardware: Hardware) -> None:
        self.device, self.steps, self.watch = (
            hardware.device,
            -WARM_UP[hardware.device],
            Stopwatch(),
        )
        self.each = 0.0

    def tick(self) -> None:
        """Raises TimeoutError once enough steps are timed."""
        over = self.steps > 0 and self.watch.read() > SECONDS[self.device] / 2
        if self.device == "cuda" and (over or self.steps == 0):
            torch.cuda.synchronize()
        if over:
            self.each = self.watch.read() / self.steps
            raise TimeoutError
        if self.steps == 0:
            self.watch = Stopwatch(on_gpu=self.device == "cuda")
        self.steps += 1


def _train(trainer: Trainer, items: list[Item]) -> float:
    timer = _Timer(trainer.hardware)

    def loss(network: nn.Module, batch: Batch) -> Tensor:
        timer.tick()
        return trainer.task.loss(network, batch)

    with suppress(TimeoutError):
        trainer.fit(items, loss, batch_size=len(items), epochs=10**6, scored="last")
    return timer.each


@torch.inference_mode()
def _infer(trainer: Trainer, items: list[Item]) -> float:
    timer, task, network = _Timer(trainer.hardware), trainer.task, trainer.network
    predictor = network.get_submodule("encoder") if isinstance(task, FrozenFeatures) else network
    with suppress(TimeoutError):
        while True:
            timer.tick()
            for chunk, batch in trainer.batches(items):
                task.score(predictor, batch, chunk, False)
    return timer.each


@torch.inference_mode()
def _score_shapes(
    trainer: Trainer, items: Sequence[Item], scratch: Path
) -> tuple[dict[str, float], float]:
    """Seconds per object before and at the last exposure, and the bytes of a stored mesh."""
    device, shapes = trainer.hardware.device, {}
    together = min(trainer.scoring_batch, max(torch.get_num_threads(), OBJECTS_AT_ONCE[device]))
    seconds: dict[str, list[float]] = {"scored": [], "scored last": []}
    for row, item in enumerate(items):
        ((chunk, batch),) = trainer.batches([item] * together)
        score = partial(trainer.task.score, trainer.network, batch, chunk)
        with as_if_trained(trainer, item, batch):
            shapes[row] = score(False).shapes[0]  # untimed, since it works out the hook's answers
            for unit, times in seconds.items():
                watch = Stopwatch(on_gpu=device == "cuda")
                score(unit == "scored last")
                times.append(watch.read() / together)
        if together * sum(seconds["scored"]) > SECONDS["cpu"] / 2:
            break
    write_scores(scratch, [], [Scores(0, {}, shapes)], "")
    means = {unit: float(np.mean(times)) for unit, times in seconds.items()}
    return means, scratch.stat().st_size / len(shapes)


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
