"""`python -m benchmarks.gpu`: see docs/gpus.md. It exits with 1 if any check fails."""

import json
import math
import multiprocessing
import os
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import torch
import typer

from benchmarks.gpu import speed
from benchmarks.gpu.attempts import attempt, check_all
from benchmarks.gpu.data import Generated
from benchmarks.gpu.tables import Figures, failures, tables, targets
from benchmarks.models import ALL_MODELS
from pipeline.errors import UserError
from pipeline.learning.cuda import check_gpu
from pipeline.learning.hardware import Hardware, can_compile_for_gpu
from pipeline.settings.load import load_settings
from pipeline.settings.section import unknown


def main(
    model: Annotated[list[str] | None, typer.Option(help="Only this one; may be repeated.")] = None,
    steps: Annotated[int, typer.Option(min=8, help="Training steps of each network.")] = 240,
    rehearse: Annotated[bool, typer.Option(help="On the CPU, at the test preset's size.")] = False,
    output: Path = Path("results/benchmark-gpu.md"),
) -> None:
    """Check and time every network on a GPU."""
    start, cores, models = (
        time.monotonic(),
        len(os.sched_getaffinity(0)),
        model or list(ALL_MODELS),
    )
    for name in set(models) - ALL_MODELS.keys():
        raise UserError(unknown("model", name, ALL_MODELS))
    card = f"CPU, torch {torch.__version__}" if rehearse else check_gpu()
    compute = {"device": "cpu" if rehearse else "cuda"}
    settings = load_settings({"preset": "test" if rehearse else "paper", "compute": compute})
    threads = min(cores, settings.compute.threads)
    hardware = Hardware.choose(settings.compute, threads)
    hardware = replace(hardware, compiles=not rehearse and can_compile_for_gpu())
    together = 1 if rehearse else torch.cuda.get_device_properties().total_memory // (9 << 30)
    with tempfile.TemporaryDirectory() as folder:
        data = Generated(Path(folder), settings)
        with _pool(min(cores, 8)) as pool:
            data.write(pool)
        with _pool(max(1, min(together, cores // 2))) as pool:
            jobs = {name: pool.submit(check_all, data, name, hardware.compiles) for name in models}
        found: dict[str, Figures] = {
            name: defaultdict(lambda: math.nan, job.result()) for name, job in jobs.items()
        }
        for name, figures in found.items():  # one at a time, with the GPU to itself
            for measure in (speed.plain, speed.trained):
                figures |= attempt(measure, data, name, hardware, steps)
    title = (
        f"{card}; {threads} cores; {hardware.precision}, {'' if hardware.compiles else 'not '}"
        f"compiled; {steps} steps; {time.monotonic() - start:.0f} s in all."
    )
    failed = [f"FAILED {n}: {why}" for n, figures in found.items() for why in failures(figures)]
    verdict = [targets(found["SDFNet"])] if "SDFNet" in found and not rehearse else []
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text("\n\n".join([title, *tables(found), *verdict, *failed]) + "\n")
    output.with_suffix(".json").write_text(json.dumps(found, indent=1))
    print(output.read_text())
    raise typer.Exit(bool(failed))


def _pool(workers: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))


if __name__ == "__main__":
    try:
        typer.run(main)
    except UserError as error:
        sys.exit(f"Error: {error}")
