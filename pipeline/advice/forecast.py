"""The time and disk of each pending job: from like jobs that have run, or by measuring."""

import tempfile
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.advice.networks import likeness
from pipeline.advice.rates import Rates
from pipeline.advice.sample_objects import SampleObjects
from pipeline.advice.speeds import measure_network
from pipeline.advice.work import Work, Workload
from pipeline.errors import UserError
from pipeline.store.timings import Timing, read_timings
from pipeline.workflow.engine.dry_run import Job, dry_run
from pipeline.workflow.plan.targets import Plan

MEASURABLE = ("shard", "train", "evaluate", "analyse")


@dataclass(frozen=True)
class Estimate:
    job: Job
    work: Work
    seconds: float | None = None
    """None if it is neither recorded nor measured."""
    data_bytes: float = 0
    """Of shards and scores. Checkpoints are exact, and part of `work`."""
    source: str = ""
    problem: str = ""
    """Why a measurement failed."""

    @property
    def on_gpu(self) -> bool:
        return bool(self.source) and "cpu" not in self.source.lower()

    @property
    def is_gap(self) -> bool:
        """Whether it is one of the costly kinds, and has no estimate."""
        return self.seconds is None and self.work.subject is not None

    @property
    def bytes(self) -> float:
        return self.data_bytes + self.work.checkpoint_bytes


def forecast(
    targets: Sequence[str],
    config: Mapping[str, Any],
    measure: Collection[str] = MEASURABLE,
    profiles: Sequence[str] = (),
) -> list[Estimate]:
    """One estimate for each job of the dry run, in its order. Only these kinds are measured."""
    with tempfile.TemporaryDirectory(prefix="cshapes-") as scratch:
        plan, jobs = dry_run(targets, config, Path(scratch), profiles)
        estimator = Estimator(plan, measure)
        return [estimator.estimate(job) for job in jobs]


def longest_chain(estimates: Sequence[Estimate]) -> float:
    """Seconds that no number of machines can shorten."""
    ends: list[float] = []
    for estimate in estimates:
        start = max((ends[place] for place in estimate.job.after), default=0)
        ends.append(start + (estimate.seconds or 0))
    return max(ends, default=0)


@dataclass
class Record:
    """The sums over like jobs that have run."""

    size: int
    seconds: float
    bytes: int
    source: str


class Estimator:
    def __init__(self, plan: Plan, measure: Collection[str]) -> None:
        self.plan, self.measure = plan, measure
        self.workload, self.samples = Workload(plan), SampleObjects(plan)
        self.measured: dict[Hashable, Rates | UserError] = {}
        alike = defaultdict(list)
        for timing in read_timings(plan.root):
            if not timing.resumed:
                work = self.workload.of(timing.job, timing.output, whole=True)
                alike[work.like].append((timing, work))
        self.records = {like: self._record(jobs) for like, jobs in alike.items()}

    def estimate(self, job: Job) -> Estimate:
        work = self.workload.of(job.kind, job.output)
        if not job.kind:
            return Estimate(job, work, seconds=0)
        if record := self.records.get(work.like):
            share = work.size / record.size
            return Estimate(job, work, share * record.seconds, share * record.bytes, record.source)
        if not (job.kind in self.measure and work.subject):
            return Estimate(job, work)
        if isinstance(rates := self._rates(job, work), UserError):
            return Estimate(job, work, problem=str(rates))
        seconds, size = (
            sum(cost * work.tally[unit] for unit, cost in costs.items())
            for costs in (rates.seconds, rates.bytes)
        )
        return Estimate(job, work, rates.start_up + seconds, size, f"measured ({rates.device})")

    def _record(self, jobs: list[tuple[Timing, Work]]) -> Record:
        files = [self.plan.root / timing.output for timing, work in jobs if work.subject]
        devices = sorted({timing.device for timing, _ in jobs})
        return Record(
            size=sum(work.size for _, work in jobs),
            seconds=sum(timing.seconds for timing, _ in jobs),
            bytes=sum(f.stat().st_size for f in files if f.suffix == ".h5" and f.exists()),
            source=f"recorded ({', '.join(devices)})",
        )

    def _rates(self, job: Job, work: Work) -> Rates | UserError:
        """A stage that cannot run here, such as Blender's on a GPU node, hides no other."""
        subject = work.subject
        assert subject
        key = subject if isinstance(subject, str) else likeness(subject)
        if key not in self.measured:
            try:
                self.measured[key] = (
                    self.samples.rates(subject)
                    if isinstance(subject, str)
                    else measure_network(subject, self.samples, job.threads)
                )
            except UserError as error:
                self.measured[key] = error
        return self.measured[key]
