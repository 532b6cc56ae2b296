"""Whether a network computes, fits, resumes and learns on the device as it should."""

import gc
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks.gpu.data import Generated, items
from pipeline.experiments.methods import BUILT_IN_METHODS
from pipeline.learning.evaluation import score_exposure
from pipeline.learning.hardware import Hardware, Precision
from pipeline.learning.networks import recomputation
from pipeline.learning.resume_points import ResumePoints
from pipeline.learning.trainer import Trainer
from pipeline.seeding import generator

SMALL_CARD = 10.2 * 2**30
"""The bytes that tensors may take on an 11 GB card, beside CUDA's own."""


def against_cpu(data: Generated, model: str, hardware: Hardware) -> dict[str, float]:
    """The gradient's relative distance from the CPU's in float32, after some training."""
    trained = data.trainer(model, hardware, epochs=1, min_steps=20, scored="last")
    trained.advance()

    def gradient(hardware: Hardware) -> Tensor:
        trainer = data.trainer(model, hardware)
        trainer.load_weights(trained.weights())
        trainer.network.train()
        size = min(trainer.task.recipe.batch_size, 8)
        batch = trainer.batch(items(trainer, "train")[::-7][:size], generator("check"))
        gradients: list[Any] = [None]
        while any(part is None for part in gradients):  # float16 is still finding its scale
            trainer.backward(trainer.task.loss, batch)
            gradients = [p.grad for p in trainer.network.parameters()]
        return torch.cat([part.flatten().cpu() for part in gradients])

    truth = gradient(Hardware())
    kinds: tuple[Precision, ...] = ("float32", "bfloat16", "float16")
    found = {kind: gradient(replace(hardware, precision=kind)) for kind in kinds}
    return {f"error {kind}": float((g - truth).norm() / truth.norm()) for kind, g in found.items()}


def on_small_card(data: Generated, model: str, hardware: Hardware) -> dict[str, float]:
    """Peak GiB of steps and validation, in a process that may use no more than 11 GB would hold."""
    if hardware.device != "cuda":
        return {}
    peaks, whole = {}, torch.cuda.get_device_properties().total_memory
    torch.cuda.set_per_process_memory_fraction(min(1, SMALL_CARD / whole))
    recomputation.memory_limit = min(whole, SMALL_CARD)
    try:
        for kind in ("float16", "float32"):
            forget_peak()
            data.trainer(model, replace(hardware, precision=kind), epochs=1, min_steps=4).advance()  # type: ignore[arg-type]
            peaks[f"small {kind}"] = torch.cuda.max_memory_allocated() / 2**30
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
        recomputation.memory_limit = whole
    return peaks


def resumed(data: Generated, model: str, hardware: Hardware) -> dict[str, float]:
    """How far an interrupted fit ends from an unbroken one, and another unbroken one does.

    Both are shares of the distance trained. Noise in the loss makes the random state count.
    """

    def fitted(folder: Path | None = None, stop: int | None = None) -> Tensor:
        trainer = data.trainer(model, hardware, epochs=1, min_steps=6, scored="last")
        start, loss = _flat(trainer), trainer.task.loss

        def noisy(network: Any, batch: Any) -> Tensor:
            if trainer.steps == stop:
                raise InterruptedError
            return loss(network, batch) * torch.rand((), device=hardware.device)

        trainer.resume_points = ResumePoints(folder, every=0) if folder else None
        trainer.task.loss = noisy  # type: ignore[method-assign]
        with suppress(InterruptedError):
            trainer.advance()
        return _flat(trainer) - start

    with torch.backends.cudnn.flags(True, deterministic=True, allow_tf32=False):
        unbroken, again = fitted(), fitted()
        with tempfile.TemporaryDirectory() as folder:
            fitted(Path(folder), stop=3)
            runs = {"resumed": fitted(Path(folder)), "repeated": again}
    return {name: float((run - unbroken).norm() / unbroken.norm()) for name, run in runs.items()}


def every_method(data: Generated, model: str, hardware: Hardware) -> dict[str, float]:
    """Each built-in method learns an exposure, and goes on from its checkpoint in a new trainer."""
    if model not in ("SDFNet", "ResNet-34 classifier"):
        return {}
    for method, kind in BUILT_IN_METHODS.items():
        if kind.classifiers_only and model == "SDFNet":
            continue
        first, second = (
            data.trainer(model, hardware, method, epochs=1, batch_size=48) for _ in range(2)
        )
        for trainer in (first, second):
            trainer.method.options = trainer.method.options | {"samples": 4}
        first.advance()
        with tempfile.TemporaryDirectory() as folder:
            first.save(Path(folder, "1.pt"))
            second.restore(Path(folder, "1.pt"))
        second.advance()
        score_exposure(second, items(second, "test")[:2])
    return {}


def mean_score(values: dict[str, np.ndarray]) -> tuple[str, float]:
    """The metric that shows learning soonest, and its mean."""
    name = next(m for m in ("fscore@5", "normal_accuracy", "accuracy", "ssim") if m in values)
    return name, float(np.nanmean(values[name]))


def forget_peak() -> None:
    gc.collect()
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()


def _flat(trainer: Trainer) -> Tensor:
    return torch.cat([p.detach().flatten().cpu() for p in trainer.network.parameters()])
