"""The time and disk of each pending job: from like jobs that have run, or by measuring."""

import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.commands.plan.disk import CheckpointSizes, nearest_existing
from pipeline.commands.plan.speeds import Speeds
from pipeline.errors import UserError
from pipeline.settings.schema import Settings
from pipeline.store.timings import read_timings
from pipeline.workflow.engine.dry_run import dry_run
from pipeline.workflow.estimates.jobs import Job
from pipeline.workflow.estimates.pace import SIZED, Pace
from pipeline.workflow.estimates.work import Work
from pipeline.workflow.plan.targets import Plan


@dataclass(frozen=True)
class Estimate:
    job: Job
    work: Work
    seconds: float
    source: str
    data_bytes: float
    """Of shards and scores."""
    checkpoint_bytes: int
    problem: str
    """Why a measurement failed."""

    @property
    def bytes(self) -> float:
        return self.data_bytes + self.checkpoint_bytes


def forecast(
    targets: Sequence[str],
    config: Mapping[str, Any],
    measure: Collection[str] = SIZED,
    profiles: Sequence[str] = (),
) -> dict[int, Estimate]:
    """One estimate for each job of the dry run, by its id. Only these kinds are measured."""
    with tempfile.TemporaryDirectory(prefix="cshapes-") as scratch:
        plan, jobs = dry_run(targets, config, Path(scratch), profiles)
        estimator = Estimator(plan, measure)
        return {id: estimator.estimate(job) for id, job in jobs.items()}


class Estimator:
    def __init__(self, plan: Plan, measure: Collection[str]) -> None:
        self.plan, self.measure = plan, measure
        self.pace, self.speeds, self.checkpoints = Pace(plan), Speeds(plan), CheckpointSizes()
        self.written: dict[tuple[str, ...], tuple[float, float]] = {}
        """The bytes that like jobs have written, and those that they typically would."""
        for timing in read_timings(plan.root):
            cost, file = (
                self.pace.cost(timing.job, timing.output, 1, False),
                plan.root / timing.output,
            )
            if file.suffix == ".h5" and cost.work.subject and file.exists():
                real, typical = self.written.get(cost.work.like, (0, 0))
                typical += cost.rates.bytes_for(cost.work.amounts)
                self.written[cost.work.like] = real + file.stat().st_size, typical

    def estimate(self, job: Job) -> Estimate:
        cost, problem = self.pace.cost(job.kind, job.output, job.threads, job.on_gpu), ""
        work, rates, seconds = cost.work, cost.rates, self.pace.seconds(cost)
        source = "typical" if work.subject else "not timed"
        if devices := self.pace.devices.get(work.like):
            source = f"recorded ({', '.join(sorted(devices))})"
        elif work.subject and job.kind in self.measure:
            try:
                rates = self.speeds.of(work, job.threads)
            except UserError as error:  # such as Blender's on a GPU node, which hides no other
                problem = str(error)
            else:
                seconds = rates.start_up + rates.seconds_for(work.amounts)
                source = f"measured ({rates.device})"
        real, typical = self.written.get(work.like, (1, 1))
        size = rates.bytes_for(work.amounts) * (real / typical if devices and typical else 1)
        checkpoints = 0
        if job.kind == "train" and work.run_seed:
            saved = self.pace.workload.last_saved(work)
            seconds *= 1 - cost.share_done(saved, 1)
            checkpoints = self.checkpoints.of(work.run_seed, (n for n in work.parts if n > saved))
        elif job.kind == "benchmark":
            trained = self.plan.benchmark.jobs[job.output].trained
            checkpoints = sum(self.checkpoints.of(r, range(len(r.exposures) + 1)) for r in trained)
        return Estimate(job, work, seconds, source, size, checkpoints, problem)


def disk_needs(estimates: Iterable[Estimate], settings: Settings) -> dict[Path, float]:
    """By file system: a shared dataset may lie on another than the results."""
    results, shared = settings.results, settings.shared_dataset or settings.results
    if nearest_existing(shared).stat().st_dev == nearest_existing(results).stat().st_dev:
        shared = results
    needs = {results: 0.0}
    for estimate in estimates:
        folder = shared if estimate.job.kind == "shard" else results
        needs[folder] = needs.get(folder, 0) + estimate.bytes
    return needs
