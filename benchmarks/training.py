"""A training step of every model on the CPU, and how long the training loop waits for its data."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks.datasets import CLASS, dataset
from benchmarks.measuring import Bench, Result, compared, largest_shares, target, timed
from benchmarks.models import MODELS
from benchmarks.peers import peer_step
from pipeline.experiments.runs import PaperRuns
from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS
from pipeline.learning.trainer import Trainer
from pipeline.seeding import generator
from pipeline.settings.compute import ComputeSettings
from pipeline.settings.load import load_settings
from pipeline.store.objects import Item
from pipeline.store.pictures import Crops
from pipeline.workflow.jobs.data import MEMORY

BATCH_SIZES = {
    "SDFNet": 64,
    "OccNet from RGB": 16,
    "U-ResNet18": 16,
    "ResNet-34 classifier": 32,
    "Image autoencoder": 200,
}
"""At the paper's size, for steps of a few seconds. The networks that read point clouds take 8."""
SECONDS = 5
"""After one step that warms up, each side takes steps for this long. Its fastest counts."""


def measure(bench: Bench) -> list[Result]:
    # The peers go first, so that they gain nothing by how `choose` sets the process up.
    peers = {model: _peer_seconds(*_trainer(bench, "paper", model, Hardware())) for model in MODELS}
    hardware = Hardware.choose(ComputeSettings(device="cpu"), threads=1)
    results = [
        _step(model, peers[model], *_trainer(bench, "paper", model, hardware)) for model in MODELS
    ]
    share = _waiting(*_trainer(bench, "demo", "SDFNet", hardware))
    work = "SDFNet's wait for data, at the demo's size"
    return [*results, Result(work, "", "", f"{share:.1%}", target("10%", share < 0.1))]


def _trainer(bench: Bench, preset: str, model: str, hardware: Hardware) -> tuple[Trainer, Any]:
    """A model's trainer, and a batch's worth of items."""
    settings, is_small = load_settings({"preset": preset}), preset != "paper"
    run, store = MODELS[model](PaperRuns(settings)), dataset(bench, preset, MEMORY * is_small)
    data = store if run.data == "objects" else Crops(store, 32)
    count = run.recipe.batch_size if is_small else BATCH_SIZES.get(model, 8)
    task = TASKS[run.task](run, data, [CLASS, "another"], settings.scoring)
    return Trainer(task, (), 0, hardware), (data.items(CLASS, "train") * count)[:count]


def _step(model: str, peer: float, trainer: Trainer, items: list[Item]) -> Result:
    trainer.optimisation.begin(trainer.task.recipe, trainer.network.train(), 1)
    step = partial(trainer.method.observe, trainer.batch(items, generator()), trainer.task.loss)
    work, wanted = f"{model} step, for each of {len(items)} samples", 7 if model == "SDFNet" else 3
    return compared(work, peer, _seconds(step) / len(items), wanted, partial(_profile, step))


def _peer_seconds(trainer: Trainer, items: list[Item]) -> float:
    return _seconds(peer_step(trainer.task, trainer.batch(items, generator()), "cpu")) / len(items)


def _seconds(step: Callable[[], object]) -> float:
    step()
    times: list[float] = []
    while sum(times) < SECONDS:
        times.append(timed(step)[0])
    return min(times)


def _profile(step: Callable[[], object]) -> str:
    with _Stopwatch() as stopwatch:
        step()
    return largest_shares(stopwatch.seconds.items())


class _Stopwatch(TorchDispatchMode):
    """The CPU time of each of torch's operations. Its own profiler measures wall time."""

    def __init__(self) -> None:
        super().__init__()
        self.seconds = defaultdict[str, float](float)

    def __torch_dispatch__(self, operation: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        seconds, result = timed(operation, *args, **kwargs or {})
        self.seconds[operation.overloadpacket.__name__] += seconds
        return result


def _waiting(trainer: Any, items: list[Item]) -> float:
    """The share of the real training loop's time that passes between its steps."""
    observe, marks = trainer.method.observe, []

    def marked(*arguments: object) -> object:
        marks.append(time.process_time())
        value = observe(*arguments)
        marks.append(time.process_time())
        return value

    trainer.method.observe = marked
    trainer.fit(items, epochs=100, scored="last")
    spans = np.diff(marks[1:])
    return spans[::2].sum() / spans.sum()
