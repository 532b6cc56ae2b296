"""The jobs of a run as they start and end, and the time that they still need."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from pipeline.workflow.estimates.jobs import Job, makespan
from pipeline.workflow.estimates.pace import Pace

OVERDUE = 0.1
"""A job that should have ended is still given this share of what it had left."""
RECENT = 50
"""The number of jobs whose waits are averaged."""
IN_ONE_PASS = ("shard", "train", "evaluate")
"""The kinds of job that go through their parts once and in order."""


class Mark(NamedTuple):
    """A job had done this share at this time."""

    time: float
    share: float


@dataclass
class Attempt:
    submitted: float
    first: Mark | None = None
    last: Mark | None = None
    """A job that resumes starts anywhere, so only the way between the marks shows its pace."""


class Outlook(NamedTuple):
    seconds: float
    is_rough: bool
    by_job: dict[int, float]


class Tracker:
    """It is told the time, so that a recorded run can be replayed."""

    def __init__(self, pace: Pace, jobs: Mapping[int, Job], capacity: Mapping[str, int]) -> None:
        self.pace, self.jobs, self.capacity = pace, jobs, capacity
        self.costs = {
            id: pace.cost(j.kind, j.output, j.threads, j.on_gpu) for id, j in jobs.items()
        }
        self.attempts: dict[int, Attempt] = {}
        self.done: set[int] = set()
        self._waits = defaultdict[bool | str, deque[float]](lambda: deque(maxlen=RECENT))
        """What jobs spent in a cluster's queue and unnoticed, by `is_local` and by rule."""
        self._saved = {
            id: cost.share_done(pace.workload.last_saved(cost.work), 1)
            for id, cost in self.costs.items()
        }

    def submit(self, id: int, now: float) -> None:
        self.attempts[id] = Attempt(now)

    def advance(self, id: int, part: int, share: float, now: float) -> None:
        """The job's log shows this share of one of its parts as done."""
        if self.jobs[id].kind not in IN_ONE_PASS:
            return
        attempt, mark = self.attempts[id], Mark(now, self.costs[id].share_done(part, share))
        if mark.share > (attempt.last.share if attempt.last else 0):
            attempt.first, attempt.last = attempt.first or mark, mark

    def finish(self, id: int, now: float, seconds: float | None) -> None:
        """`seconds` are the job's own, if it did all of its work in one go."""
        job, attempt = self.jobs[id], self.attempts.pop(id)
        self.done.add(id)
        if seconds is None:
            self._record_marks(self.pace, id, attempt)
            return
        self.pace.record(self.costs[id], seconds)
        for group in (job.is_local, job.rule):
            self._waits[group].append(max(0, now - attempt.submitted - seconds))

    def fail(self, id: int) -> None:
        self.attempts.pop(id, None)

    def outlook(self, now: float) -> Outlook:
        pace, left = self.pace.copy(), {}
        waits = {group: fmean(seconds) for group, seconds in self._waits.items()}
        for id, attempt in self.attempts.items():
            self._record_marks(pace, id, attempt)
        for id in [*self.attempts, *(id for id in self.jobs if id not in self.done)]:
            job, started = self.jobs[id], self.attempts.get(id, Attempt(now))
            since, share = started.last or (started.submitted, self._saved[id])
            wait = 0 if started.last else waits.get(job.rule, waits.get(job.is_local, 0))
            rest = (1 - share) * pace.seconds(self.costs[id]) + wait * bool(job.kind)
            left[id] = max(rest - (now - since), OVERDUE * rest)
        guessed = sum(seconds for id, seconds in left.items() if not pace.knows(self.costs[id]))
        is_rough = guessed > sum(left.values()) / 2
        return Outlook(makespan(self.jobs, left, self.capacity), is_rough, left)

    def _record_marks(self, pace: Pace, id: int, attempt: Attempt) -> None:
        if attempt.first and attempt.last and attempt.first != attempt.last:
            first, last = attempt.first, attempt.last
            pace.record(self.costs[id], last.time - first.time, last.share - first.share)
