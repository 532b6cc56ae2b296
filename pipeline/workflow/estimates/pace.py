"""A job's expected time: the typical one, corrected by how long the most similar jobs took."""

import copy
from collections import defaultdict
from typing import NamedTuple, Self

from pipeline.store.timings import read_timings
from pipeline.workflow.estimates.rates import Rates, typical_rates
from pipeline.workflow.estimates.work import Work, Workload
from pipeline.workflow.plan.targets import Plan

CAUTION = 0.05
"""Records count for half once they add up to this share of the job that is estimated."""
SIZED = ("shard", "train", "evaluate", "benchmark", "analyse")
"""The kinds of job whose time depends on their work."""
Group = tuple[str, ...]


class Cost(NamedTuple):
    work: Work
    rates: Rates
    seconds: float
    """At those rates."""
    groups: tuple[Group, ...]
    """The jobs whose pace says something of its own, from the least to the most similar."""

    def share_done(self, part: int, share: float) -> float:
        """When it has done this share of one of its parts."""
        seconds = {n: self.rates.seconds_for(amounts) for n, amounts in self.work.parts.items()}
        done = sum(s for n, s in seconds.items() if n < part) + share * seconds.get(part, 0)
        return done / sum(seconds.values()) if done else 0


class Pace:
    """It starts from the timings in the results folder."""

    def __init__(self, plan: Plan) -> None:
        self.workload, self._settings = Workload(plan), plan.study.settings
        self._sums: dict[Group, tuple[float, float]] = {}
        """The seconds that each group took, and those that it would typically take."""
        self.devices = defaultdict[Group, set[str]](set)
        for timing in read_timings(plan.root):
            cost = self.cost(timing.job, timing.output, timing.threads, timing.device != "cpu")
            is_of_other_settings = timing.job in SIZED and cost.work.like == (timing.job,)
            if not (timing.resumed or is_of_other_settings):
                self.record(cost, timing.seconds)
                self.devices[cost.work.like].add(timing.device)

    def cost(self, kind: str, output: str, threads: int, on_gpu: bool) -> Cost:
        work = self.workload.of(kind, output)
        rates = typical_rates(self._settings.preset, work, threads, on_gpu=on_gpu)
        # A user's meshes may be of any size, so their time says little of the machine.
        is_unlike_others = not work.subject or (kind == "shard" and self._settings.meshes)
        path = (kind if is_unlike_others else "gpu" if on_gpu else "cpu", *work.like)
        groups = tuple(path[:length] for length in range(1, len(path) + 1))
        seconds = rates.start_up + rates.seconds_for(work.amounts) if kind else 0
        return Cost(work, rates, seconds, groups)

    def record(self, cost: Cost, seconds: float, share: float = 1) -> None:
        """That this share of a job took so long."""
        for group in cost.groups:
            taken, typical = self._sums.get(group, (0, 0))
            self._sums[group] = taken + seconds, typical + share * cost.seconds

    def seconds(self, cost: Cost) -> float:
        ratio, weight = 1.0, CAUTION * cost.seconds
        for taken, typical in filter(None, map(self._sums.get, cost.groups)):
            ratio = (taken + weight * ratio) / (typical + weight)
        return ratio * cost.seconds

    def knows(self, cost: Cost) -> bool:
        """Whether enough has been timed of the same stage or task."""
        _, typical = self._sums.get(cost.groups[:3][-1], (0, 0))
        return typical >= CAUTION * cost.seconds

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._sums = dict(self._sums)
        return twin
