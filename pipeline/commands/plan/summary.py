"""A forecast as the table and the few lines that `cshapes plan` prints."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from tabulate import tabulate

from pipeline.commands.plan.disk import free_bytes
from pipeline.commands.plan.forecast import Estimate, disk_needs
from pipeline.settings.schema import Settings
from pipeline.units import as_size, as_time
from pipeline.workflow.engine.dry_run import CORES
from pipeline.workflow.estimates.jobs import makespan
from pipeline.workflow.jobs import JOBS


def summarise(by_id: Mapping[int, Estimate], settings: Settings) -> str:
    if not (estimates := by_id.values()):
        return f"Nothing to do: all of it is in {settings.results}."
    groups, kinds = defaultdict(list), [*JOBS, ""]
    for estimate in sorted(estimates, key=lambda e: (not e.work.subject, kinds.index(e.job.kind))):
        name = {"": "targets", "figure": "draw"}.get(estimate.job.kind, estimate.job.rule)
        groups[name].append(estimate)
    rows = [
        [name, *_cells(group), ", ".join(sorted({e.source for e in group if e.job.kind}))]
        for name, group in groups.items()
    ]
    table = tabulate(
        [*rows, ["total", *_cells(estimates), ""]],
        headers=["Rule", "Jobs", "Time", "Disk", "Source"],
        colalign=["left", "right", "right", "right", "left"],
        disable_numparse=True,
    )
    problems = dict.fromkeys(f"Not measured: {e.problem}" for e in estimates if e.problem)
    return "\n".join([table, "", *_times(by_id), *_disks(estimates, settings), *problems])


def _cells(estimates: Collection[Estimate]) -> list[str]:
    seconds, size = sum(e.seconds for e in estimates), sum(e.bytes for e in estimates)
    return [str(len(estimates)), as_time(seconds) * bool(seconds), as_size(size) * bool(size)]


def _times(by_id: Mapping[int, Estimate]) -> Iterator[str]:
    estimates = by_id.values()
    jobs, seconds = ({id: getattr(e, key) for id, e in by_id.items()} for key in ("job", "seconds"))
    if steps := sum(e.work.amounts["steps"] for e in estimates):
        samples = sum(e.work.amounts["trained"] for e in estimates)
        yield f"Training: {steps:,} steps on {samples:,} samples."
    longest = max(estimates, key=lambda e: e.seconds)
    run = f" {longest.work.run_seed.run.name}" if longest.work.run_seed else ""
    yield f"Longest job: {as_time(longest.seconds)} ({longest.job.rule}{run})."
    chain = makespan(jobs, seconds, {})
    yield f"Longest chain of jobs, which no cluster shortens: {as_time(chain)}."
    if on_gpus := sum(e.seconds for e in estimates if e.job.on_gpu):
        yield f"GPU time: {as_time(on_gpus)}, to be divided among your GPUs."
    else:
        here = makespan(jobs, seconds, {"_cores": CORES})
        yield f"With --cores {CORES} on this machine: about {as_time(here)}."


def _disks(estimates: Collection[Estimate], settings: Settings) -> Iterator[str]:
    if checkpoints := sum(e.checkpoint_bytes for e in estimates):
        mode = settings.compute.checkpoints
        yield f"Checkpoints: {as_size(checkpoints)}, with compute.checkpoints: {mode}."
    for folder, need in disk_needs(estimates, settings).items():
        free = free_bytes(folder)
        verdict = " That is NOT ENOUGH." * (need > free)
        yield f"Disk: {as_size(need)} needed, {as_size(free)} free, at {folder}.{verdict}"
