"""A training step of every model on the CPU, and how long the training loop waits for its data."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.datasets import CLASS, dataset
from benchmarks.measuring import Bench, Result, compared, target, timed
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

BATCH_SIZES = {"SDFNet": 64, "SDFNet from points": 2, "ConvSDFNet": 2, "Image autoencoder": 200}
"""At the paper's size. The others take 4."""
STEPS = 2


def measure(bench: Bench) -> list[Result]:
    # The plain recipe goes first, so that it gains nothing by how `choose` sets the process up.
    plain = {model: _plain_step(*_trainer(bench, "paper", model, Hardware())) for model in MODELS}
    hardware, results = Hardware.choose(ComputeSettings(device="cpu"), threads=1), []
    for model in MODELS:
        ours = _step(*_trainer(bench, "paper", model, hardware))
        wanted = 5 if model == "SDFNet" else None
        results.append(compared(f"{model} step, a sample", plain[model], ours, wanted))
    for preset, steps in (("paper", STEPS), ("demo", 100)):
        share = _waiting(*_trainer(bench, preset, "SDFNet", hardware), steps)
        work = f"SDFNet's wait for data, `{preset}` size"
        results.append(Result(work, "", "", f"{share:.1%}", target("10%", share < 0.1)))
    return results


def _trainer(bench: Bench, preset: str, model: str, hardware: Hardware) -> tuple[Trainer, Any]:
    """A model's trainer, and a batch's worth of items."""
    settings, is_small = load_settings({"preset": preset}), preset != "paper"
    run, store = MODELS[model](PaperRuns(settings)), dataset(bench, preset, MEMORY * is_small)
    data = store if run.data == "objects" else Crops(store, 32)
    count = run.recipe.batch_size if is_small else BATCH_SIZES.get(model, 4)
    task = TASKS[run.task](run, data, [CLASS], settings.scoring)
    return Trainer(task, (), 0, hardware), (data.items(CLASS, "train") * count)[:count]


def _step(trainer: Trainer, items: list[Item]) -> float:
    batch = trainer.batch(items, generator())
    trainer.optimisation.begin(trainer.task.recipe, trainer.network.train(), 1)
    return _seconds(lambda: trainer.method.observe(batch, trainer.task.loss)) / len(items)


def _plain_step(trainer: Trainer, items: list[Item]) -> float:
    return _seconds(peer_step(trainer.task, trainer.batch(items, generator()), "cpu")) / len(items)


def _seconds(step: Callable[[], object]) -> float:
    step()
    return sum(timed(step)[0] for _ in range(STEPS)) / STEPS


def _waiting(trainer: Any, items: list[Item], steps: int) -> float:
    """The share of the real training loop's time that passes between its steps."""
    observe, marks = trainer.method.observe, []

    def marked(*arguments: object) -> object:
        marks.append(time.perf_counter())
        value = observe(*arguments)
        marks.append(time.perf_counter())
        return value

    trainer.method.observe = marked
    trainer.fit(items, epochs=1 + steps, scored="last")
    spans = np.diff(marks[1:])
    return spans[::2].sum() / spans.sum()
