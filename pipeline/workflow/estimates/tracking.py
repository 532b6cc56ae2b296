"""The jobs of a run as they start and end, and the time that they still need."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pipeline.workflow.estimates.jobs import Job, makespan
from pipeline.workflow.estimates.pace import Pace

OVERDUE = 0.1
"""A job that should have ended is still given this share of what it had left."""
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
    """It is told the time, so that a recorded run can be replayed.

    A job counts from its submission, so the pace includes the wait in a cluster's queue.
    """

    def __init__(self, pace: Pace, jobs: Mapping[int, Job], capacity: Mapping[str, int]) -> None:
        self.pace, self.jobs, self.capacity = pace, jobs, capacity
        self.costs = {
            id: pace.cost(j.kind, j.output, j.threads, j.on_gpu) for id, j in jobs.items()
        }
        self.attempts: dict[int, Attempt] = {}
        self.done: set[int] = set()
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

    def finish(self, id: int, now: float, *, had_head_start: bool = False) -> None:
        attempt = self.attempts.pop(id)
        self.done.add(id)
        if had_head_start:
            self._record_marks(self.pace, id, attempt)
        else:
            self.pace.record(self.costs[id], now - attempt.submitted)

    def fail(self, id: int) -> None:
        self.attempts.pop(id, None)

    def outlook(self, now: float) -> Outlook:
        pace, left = self.pace.copy(), {}
        for id, attempt in self.attempts.items():
            self._record_marks(pace, id, attempt)
        for id in [*self.attempts, *(id for id in self.jobs if id not in self.done)]:
            since, share = now, self._saved[id]
            if started := self.attempts.get(id):
                since, share = started.last or (started.submitted, share)
            rest = (1 - share) * pace.seconds(self.costs[id])
            left[id] = max(rest - (now - since), OVERDUE * rest)
        guessed = sum(seconds for id, seconds in left.items() if not pace.knows(self.costs[id]))
        is_rough = guessed > sum(left.values()) / 2
        return Outlook(makespan(self.jobs, left, self.capacity), is_rough, left)

    def _record_marks(self, pace: Pace, id: int, attempt: Attempt) -> None:
        if attempt.first and attempt.last and attempt.first != attempt.last:
            first, last = attempt.first, attempt.last
            pace.record(self.costs[id], last.time - first.time, last.share - first.share)
