"""What the jobs of a run are doing, as Snakemake's events and the jobs' own logs show it."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pipeline.progress import last_progress
from pipeline.store.job_logs import TAIL, ComingLog, error_in, warnings_in
from pipeline.store.status import Failure, Running, Stage, Status
from pipeline.store.timings import unbroken_seconds
from pipeline.workflow.estimates.jobs import Job
from pipeline.workflow.estimates.pace import Pace
from pipeline.workflow.estimates.tracking import Tracker
from pipeline.workflow.plan.targets import Plan

STAGES = {
    "Dataset": ("corpus", "shard", "retry", "objects", "backgrounds", "images", "cifar", "weights"),
    "Training": ("train", "benchmark"),
    "Scoring": ("evaluate",),
    "Analyses": ("analyse",),
}
LAST_STAGE = "Figures"
STAGE_OF = {kind: stage for stage, kinds in STAGES.items() for kind in kinds}
SILENT_END = "It left no message, so it was killed, or it ran out of memory or disk."


class Board:
    def __init__(self, plan: Plan, jobs: Mapping[int, Job], capacity: Mapping[str, int]) -> None:
        self.root, self.tracker = plan.root, Tracker(Pace(plan), jobs, capacity)
        self._logs: dict[int, ComingLog] = {}
        self._failures: dict[int, Failure] = {}

    def submit(self, id: int, logs: Sequence[str]) -> Failure | None:
        """The failure of its last attempt, if this is a retry."""
        self.tracker.submit(id, time.time())
        if logs:
            self._logs[id] = ComingLog(Path(logs[0]).absolute())
        return self._failures.pop(id, None)

    def finish(self, id: int) -> list[str]:
        """The job's warnings."""
        job = self.tracker.jobs[id]
        self.tracker.finish(id, time.time(), unbroken_seconds(self.root, job.kind, job.output))
        return warnings_in(self._read(id) or "")

    def fail(self, id: int, executors_words: str | None, logs: Sequence[str]) -> Failure:
        """A job that never started has only the scheduler's log, which comes last."""
        self.tracker.fail(id)
        text = self._read(id)
        said = (executors_words or "").partition("For further error details")[0].strip()
        log = self._logs[id].path if text else Path(logs[-1]).absolute() if logs else ""
        cause = error_in(text or "") or said or SILENT_END
        self._failures[id] = Failure(self._name(id), cause, str(log))
        return self._failures[id]

    def update(self, status: Status) -> None:
        tracker, now = self.tracker, status.updated
        submitted = [id for id in tracker.attempts if tracker.jobs[id].kind]
        started = {id: text for id in submitted if (text := self._read(id, TAIL)) is not None}
        for id, text in started.items():
            if reached := last_progress(text):
                tracker.advance(id, *reached, now)
        status.seconds_left, status.is_rough, left = tracker.outlook(now)
        status.running = [
            Running(self._name(id), now - tracker.attempts[id].submitted, left[id])
            for id in started
        ]
        status.queued, status.failures = len(submitted) - len(started), [*self._failures.values()]
        done, running, total = map(self._by_stage, (tracker.done, started, tracker.jobs))
        names = filter(total.get, [*STAGES, LAST_STAGE])
        status.stages = [Stage(name, done[name], running[name], total[name]) for name in names]

    def _by_stage(self, ids: Iterable[int]) -> Counter[str]:
        kinds = (self.tracker.jobs[id].kind for id in ids)
        return Counter(STAGE_OF.get(kind, LAST_STAGE) for kind in kinds if kind)

    def _read(self, id: int, last_bytes: int | None = None) -> str | None:
        return self._logs[id].read(last_bytes) if id in self._logs else None

    def _name(self, id: int) -> str:
        job, work = self.tracker.jobs[id], self.tracker.costs[id].work
        if job.kind in ("shard", "retry", "analyse"):
            return f"{job.rule} {re.sub('-[0-9a-f]{12}', '', Path(job.output).stem)}"
        if not (run_seed := work.run_seed):
            return job.rule
        is_whole = job.kind == "benchmark" or len(run_seed.exposure_ranges) == 1
        reach = "" if is_whole else f", to exposure {max(work.parts)}"
        return f"{job.kind} {run_seed.run.name}, seed {run_seed.seed}{reach}"
