"""Jobs that wait for each other, and how long they take together."""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Job:
    rule: str
    kind: str
    """A key of `JOBS`; empty for a target, which runs nothing."""
    output: str
    """The first, as `Timing.output` spells it."""
    after: tuple[int, ...] = ()
    """The ids of the jobs that it waits for."""
    resources: Mapping[str, Any] = field(default_factory=dict)
    """What the jobs of its rule ask for, by Snakemake's names."""
    is_local: bool = False
    """Whether it runs beside the controller even on a cluster."""

    @property
    def threads(self) -> int:
        return self.resources.get("_cores", 1)

    @property
    def on_gpu(self) -> bool:
        return bool(self.resources.get("gpu")) or "gpu" in str(self.resources.get("gres", ""))


def makespan(
    jobs: Mapping[int, Job], seconds: Mapping[int, float], capacity: Mapping[str, int]
) -> float:
    """Seconds until the last ends, if each starts once its inputs and its resources are there.

    Jobs without `seconds` are done. Those that are ready at first start in the order of `seconds`.
    """
    needs = {
        rule: tuple(min(job.resources.get(name, 0), most) for name, most in capacity.items())
        for rule, job in {job.rule: job for job in jobs.values()}.items()
    }
    awaited, followers = Counter[int](), defaultdict(list)
    ready = defaultdict[tuple[int, ...], deque[int]](deque)
    for id in seconds:
        for earlier in filter(seconds.__contains__, jobs[id].after):
            followers[earlier].append(id)
            awaited[id] += 1
        if not awaited[id]:
            ready[needs[jobs[id].rule]].append(id)

    now, free, running = 0.0, list(capacity.values()), list[tuple[float, int]]()
    while True:
        for need, queue in ready.items():
            while queue and all(n <= f for n, f in zip(need, free, strict=True)):
                free = [f - n for n, f in zip(need, free, strict=True)]
                heapq.heappush(running, (now + seconds[queue[0]], queue.popleft()))
        if not running:
            return now
        now, ended = heapq.heappop(running)
        free = [f + n for n, f in zip(needs[jobs[ended].rule], free, strict=True)]
        for id in followers[ended]:
            awaited[id] -= 1
            if not awaited[id]:
                ready[needs[jobs[id].rule]].append(id)
