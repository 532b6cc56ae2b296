"""A training step of every model, and how long the training loop waits for its data.

A GPU is used if there is one, with the paper's batch sizes. On a CPU only SDFNet has its own.
"""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from benchmarks.datasets import CLASS, dataset
from benchmarks.measuring import Bench, Result, compared, target
from benchmarks.plain_sdfnet import PlainSdfNet
from pipeline.experiments.runs import PaperRuns, Run
from pipeline.learning.data import TrainingBatches
from pipeline.learning.hardware import Hardware
from pipeline.learning.learner import Learner
from pipeline.learning.optimisers import make_optimiser
from pipeline.learning.tasks import TASKS, Task
from pipeline.settings.load import load_settings
from pipeline.store.objects import Item
from pipeline.store.pictures import Portraits
from pipeline.workflow.jobs.data import MEMORY

MODELS: dict[str, tuple[Callable[[PaperRuns], Run], int]] = {
    "SDFNet": (lambda runs: runs.field("sdfnet", "2.5d", "single"), 64),
    "OccNet from RGB": (lambda runs: runs.field("occnet", "rgb", "single"), 4),
    "SDFNet from points": (lambda runs: runs.field("sdfnet", "points", "single"), 2),
    "ConvSDFNet": (lambda runs: runs.field("convsdfnet", "points", "single"), 2),
    "Point-cloud autoencoder": (PaperRuns.cloud_autoencoder, 4),
    "U-ResNet18": (lambda runs: runs.maps("single", "depth", "normals"), 4),
    "ResNet-34 classifier": (lambda runs: runs.classifier("fine-tuning"), 8),
    "Image autoencoder": (lambda runs: runs.image_autoencoder("single"), 200),
}
"""Each model's run, and its batch size on a CPU."""
ON_GPU = torch.cuda.is_available()
WARM_UP, STEPS = (10, 50) if ON_GPU else (1, 2)


def measure(bench: Bench) -> list[Result]:
    compute = load_settings({"preset": "paper"}).compute
    threads = min(compute.threads, len(os.sched_getaffinity(0)))
    # The plain recipe goes first, so that it gains nothing by how `choose` sets the process up.
    plain = _plain_step(*_task(bench, "paper", "SDFNet"), "cuda" if ON_GPU else "cpu")
    hardware = Hardware.choose(compute, threads)
    device = torch.cuda.get_device_name() if ON_GPU else "CPU"
    results = []
    for model in MODELS:
        task, items = _task(bench, "paper", model)
        ours = _step(task, items, hardware)
        work = f"{model} step, {device}, a sample"
        if model != "SDFNet":
            results.append(
                compared(work, _step(task, items, replace(hardware, bfloat16=False)), ours)
            )
            continue
        results.append(compared(work, plain, ours, 3 if ON_GPU else 5))
        if ON_GPU:
            compiled = _step(task, items, replace(hardware, compiles=True))
            results.append(compared("The same with `compute.compile`", plain, compiled, 3))
    for preset, steps in (("paper", 4 * STEPS if ON_GPU else STEPS), ("demo", 100)):
        memory = 0 if hardware.loader_workers or preset == "paper" else MEMORY
        share = _waiting(*_task(bench, preset, "SDFNet", memory), hardware, steps)
        work = f"SDFNet's wait for data, `{preset}` size"
        results.append(Result(work, "", "", f"{share:.1%}", target("10%", share < 0.1)))
    return results


def _task(bench: Bench, preset: str, model: str, memory: int = 0) -> tuple[Task, list[Item]]:
    """A model's task, and a batch's worth of items."""
    settings, (make, cpu_batch) = load_settings({"preset": preset}), MODELS[model]
    run, store = make(PaperRuns(settings)), dataset(bench, preset, memory)
    data = store if run.data == "objects" else Portraits(store, 32)
    count = cpu_batch if preset == "paper" and not ON_GPU else run.recipe.batch_size
    items = (data.items(CLASS, "train") * count)[:count]
    return TASKS[run.task](run, data, [CLASS], settings.scoring), items


def _batch(task: Task, items: list[Item], hardware: Hardware) -> dict[str, torch.Tensor]:
    return hardware.send(TrainingBatches(task.sample, items, 0, batch_size=len(items), epochs=1)[0])


def _step(task: Task, items: list[Item], hardware: Hardware) -> float:
    learner, batch = Learner(task, 0, hardware), _batch(task, items, hardware)
    optimiser = make_optimiser(task.recipe, learner.network)
    return _seconds(lambda: learner.step(optimiser, task.loss, batch)) / len(items)


def _plain_step(task: Task, items: list[Item], device: str) -> float:
    network = PlainSdfNet(task.recipe).to(device)
    optimiser = torch.optim.Adam(network.parameters(), task.recipe.learning_rate)
    batch = task.prepare(_batch(task, items, Hardware(device)))
    batch["input"] = batch["input"].contiguous()

    def step() -> None:
        optimiser.zero_grad()
        task.loss(network, batch).backward()
        optimiser.step()

    with torch.backends.cudnn.flags(enabled=True, benchmark=True):
        return _seconds(step) / len(items)


def _seconds(step: Callable[[], object]) -> float:
    def now() -> float:
        if not ON_GPU:
            return time.process_time()
        torch.cuda.synchronize()
        return time.perf_counter()

    for _ in range(WARM_UP):
        step()
    start = now()
    for _ in range(STEPS):
        step()
    return (now() - start) / STEPS


def _waiting(task: Task, items: list[Item], hardware: Hardware, steps: int) -> float:
    """The share of the real training loop's time that passes between its steps."""
    learner: Any = Learner(task, 0, hardware)
    step, marks = learner.step, []

    def marked(*arguments: object) -> torch.Tensor:
        marks.append(time.perf_counter())
        value = step(*arguments).cpu()  # so that the GPU's time is not taken for a wait
        marks.append(time.perf_counter())
        return value

    learner.step = marked
    learner.fit(items, epochs=WARM_UP + steps)
    spans = np.diff(marks[2 * WARM_UP - 1 :])
    return spans[::2].sum() / spans.sum()
