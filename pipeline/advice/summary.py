"""A forecast as the table and the few lines that `cshapes plan` prints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tabulate import tabulate

from pipeline.advice.forecast import Estimate, longest_chain
from pipeline.advice.free_disk import free_bytes, nearest_existing
from pipeline.advice.units import as_size, as_time
from pipeline.settings.schema import Settings
from pipeline.workflow.engine.dry_run import CORES


def summarise(estimates: Sequence[Estimate], settings: Settings) -> str:
    if not estimates:
        return f"Nothing to do: all of it is in {settings.results}."
    groups = defaultdict(list)
    for estimate in estimates:
        job = estimate.job
        groups["targets" if not job.kind else "draw" if job.kind == "figure" else job.rule].append(
            estimate
        )
    # The rules that cost nothing, or whose cost is unknown, go last.
    names = sorted(groups, key=lambda name: not any(e.work.subject for e in groups[name]))
    rows = [[name, *_cells(groups[name]), _sources(groups[name])] for name in names]
    table = tabulate(
        [*rows, ["total", *_cells(estimates), ""]],
        headers=["Rule", "Jobs", "Time", "Disk", "Source"],
        colalign=["left", "right", "right", "right", "left"],
        disable_numparse=True,
    )
    problems = dict.fromkeys(f"Not measured: {e.problem}" for e in estimates if e.problem)
    return "\n".join([table, "", *_times(estimates), *_disks(estimates, settings), *problems])


def _cells(estimates: Sequence[Estimate]) -> list[str]:
    seconds, size = sum(e.seconds or 0 for e in estimates), sum(e.bytes for e in estimates)
    partly = "> " * any(e.is_gap for e in estimates)
    return [
        str(len(estimates)),
        partly + as_time(seconds) if seconds else "",
        as_size(size) if size else "",
    ]


def _sources(estimates: Sequence[Estimate]) -> str:
    return ", ".join(sorted({e.source or "not timed" for e in estimates if e.job.kind}))


def _times(estimates: Sequence[Estimate]) -> Iterator[str]:
    steps, samples = (sum(e.work.tally[unit] for e in estimates) for unit in ("steps", "trained"))
    if steps:
        yield f"Training: {steps:,} steps on {samples:,} samples."
    if any(e.is_gap for e in estimates):
        return  # totals that leave out whole stages would mislead
    longest, chain = max(estimates, key=lambda e: e.seconds or 0), longest_chain(estimates)
    if longest.seconds:
        subject = getattr(longest.work.subject, "run", None)
        name = f"{longest.job.rule} {subject.name}" if subject else longest.job.rule
        yield f"Longest job: {as_time(longest.seconds)} ({name})."
        yield f"Longest chain of jobs, which no cluster shortens: {as_time(chain)}."
        busy = sum((e.seconds or 0) * e.job.threads for e in estimates) / CORES
        if on_gpus := sum(e.seconds or 0 for e in estimates if e.on_gpu):
            yield f"GPU time: {as_time(on_gpus)}, to be divided among your GPUs."
        else:
            yield f"With --cores {CORES} on this machine: at least {as_time(max(busy, chain))}."


def _disks(estimates: Sequence[Estimate], settings: Settings) -> Iterator[str]:
    checkpoints = sum(e.work.checkpoint_bytes for e in estimates)
    if checkpoints:
        mode = settings.compute.checkpoints
        yield f"Checkpoints: {as_size(checkpoints)}, with compute.checkpoints: {mode}."
    for folder, need in disk_needs(estimates, settings).items():
        free = free_bytes(folder)
        partly = "over " * any(e.is_gap for e in estimates)
        verdict = " That is NOT ENOUGH." * (need > free)
        yield f"Disk: {partly}{as_size(need)} needed, {as_size(free)} free, at {folder}.{verdict}"


def disk_needs(estimates: Sequence[Estimate], settings: Settings) -> dict[Path, float]:
    """By file system: a shared dataset may lie on another than the results."""
    results, shared = settings.results, settings.shared_dataset or settings.results
    if nearest_existing(shared).stat().st_dev == nearest_existing(results).stat().st_dev:
        shared = results
    needs = {results: 0.0}
    for estimate in estimates:
        folder = shared if estimate.job.kind == "shard" else results
        needs[folder] = needs.get(folder, 0) + estimate.bytes
    return needs
