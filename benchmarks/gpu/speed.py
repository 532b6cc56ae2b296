"""How fast a network trains, beside its plain float32 peer, and what it has then learned."""

import time
from collections.abc import Callable
from typing import Any

import torch

from benchmarks.gpu.checks import forget_peak, mean_score
from benchmarks.gpu.data import Generated, items
from benchmarks.models import MODELS
from benchmarks.peers import peer_step
from pipeline.learning.evaluation import score_exposure
from pipeline.learning.hardware import Hardware
from pipeline.learning.trainer import Trainer
from pipeline.seeding import generator


def plain(data: Generated, model: str, hardware: Hardware, steps: int) -> dict[str, Any]:
    """With torch's defaults, which let convolutions use TF32, and cuDNN's fastest algorithms."""
    if model not in MODELS:
        return {}
    forget_peak()
    trainer = data.trainer(model, Hardware(hardware.device))
    step = peer_step(trainer.task, _whole_batch(trainer), hardware.device)
    del trainer
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=True):
        try:
            return {"plain step": _seconds(step, max(2, steps // 20)), "plain memory": _peak()}
        except torch.OutOfMemoryError:
            return {}


def trained(data: Generated, model: str, hardware: Hardware, steps: int) -> dict[str, Any]:
    """The real loop's time for a step, and that of a step whose batch is already there."""
    trainer = data.trainer(model, hardware, epochs=1, min_steps=steps, scored="last")
    tested, results = items(trainer, "test"), dict[str, Any]()
    _, results["untrained"] = mean_score(score_exposure(trainer, tested).values)
    prepare, first, marks = trainer.prepare, steps // 4, [_now()]

    def timing(loaded: Any) -> Any:
        """The loop is timed once all that was read ahead is used up."""
        if trainer.steps in (1, first, steps - 1):
            marks.append(_now())
        if trainer.steps == 1:
            forget_peak()  # of cuDNN's trials
        if trainer.steps == steps - 1:
            step = lambda: trainer.method.observe(prepare(loaded), trainer.task.loss)  # noqa: E731
            trainer.optimisation.set_rate(0)
            results.update(step=_seconds(step, max(2, steps // 10)), memory=_peak())
        return prepare(loaded)

    trainer.prepare = timing  # type: ignore[method-assign]
    trainer.advance()
    trainer.prepare = prepare  # type: ignore[method-assign]
    results |= {"start": marks[1] - marks[0], "loop": (marks[3] - marks[2]) / (steps - 1 - first)}
    start, scores = _now(), score_exposure(trainer, tested)
    results["scoring"] = (_now() - start) / len(tested)
    results["metric"], results["score"] = mean_score(scores.values)
    return results


def compile_ahead(data: Generated, model: str, hardware: Hardware) -> dict[str, Any]:
    """Fill the compiler's cache, as a study's first job does for the others."""
    start = _now()
    data.trainer(model, hardware, epochs=1, scored="last").advance()
    return {"compiling": _now() - start}


def _whole_batch(trainer: Trainer) -> Any:
    return trainer.batch(items(trainer, "train")[: trainer.task.recipe.batch_size], generator())


def _seconds(step: Callable[[], object], times: int) -> float:
    for _ in range(min(times, 3)):
        step()
    forget_peak()
    step()
    start = _now()
    for _ in range(times):
        step()
    return (_now() - start) / times


def _now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def _peak() -> float:
    return torch.cuda.max_memory_allocated() / 2**30 if torch.cuda.is_initialized() else torch.nan
