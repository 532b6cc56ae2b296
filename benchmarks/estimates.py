"""`python -m benchmarks.estimates RESULTS TARGET...` replays a run, and checks its time left."""

import json
import re
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from pipeline.progress import last_progress
from pipeline.store.timings import Timing, read_timings
from pipeline.workflow.engine.dry_run import dry_run
from pipeline.workflow.estimates.jobs import Job
from pipeline.workflow.estimates.pace import Pace
from pipeline.workflow.estimates.tracking import Tracker

PERCENTS = range(0, 100, 5)


class Recorded(NamedTuple):
    timing: Timing
    start: float
    marks: list[tuple[float, tuple[int, float]]]
    """Its lines of progress, each at a share of its time."""


def main(
    results: Path,
    targets: list[str],
    cores: int = 2,
    idle: Annotated[bool, typer.Option(help="Give each job its CPU time, as if alone.")] = False,
) -> None:
    frozen = max(results.glob("cache/studies/*.json"), key=lambda file: file.stat().st_mtime)
    recorded = dict(_recorded(results))
    with tempfile.TemporaryDirectory() as scratch:
        empty = {"results": Path(scratch, "empty"), "shared_dataset": None}
        config = json.loads(frozen.read_bytes())["settings"] | empty
        plan, pending = dry_run(targets, config, Path(scratch))
        jobs = {id: job for id, job in pending.items() if _name(job.output) in recorded}
        runs = {id: recorded[_name(job.output)] for id, job in jobs.items()}
        spans = _alone(jobs, runs, cores) if idle else _as_recorded(runs)
        errors = dict(_errors(Tracker(Pace(plan), jobs, {"_cores": cores}), runs, spans))
    print(f"{len(jobs)} jobs in {max(end for _, end in spans.values()):.0f} s")
    print("Time gone: error of the time left", *(f"{p}%: {e:+.0%}" for p, e in errors.items()))


def _name(output: str) -> str:
    """Without fingerprints, so that the run may be an earlier version's."""
    return re.sub(r"[-.][0-9a-f]{12}", "", output)


def _recorded(results: Path) -> Iterator[tuple[str, Recorded]]:
    logs = [path.read_text(errors="replace").splitlines() for path in results.glob("logs/**/*.log")]
    for timing in read_timings(results):
        for lines in (lines for lines in logs if lines and timing.output in lines[0].split()):
            start = _time(lines[0])
            marks = [(_time(line), found) for line in lines if (found := last_progress(line))]
            shares = [((time - start) / timing.seconds, found) for time, found in marks]
            yield _name(timing.output), Recorded(timing, start, shares)


def _time(line: str) -> float:
    return datetime.fromisoformat(line[:23]).timestamp()


def _as_recorded(runs: dict[int, Recorded]) -> dict[int, tuple[float, float]]:
    first = min(run.start for run in runs.values())
    return {id: (r.start - first, r.start - first + r.timing.seconds) for id, r in runs.items()}


def _alone(
    jobs: dict[int, Job], runs: dict[int, Recorded], cores: int
) -> dict[int, tuple[float, float]]:
    """In their recorded order, each on the first core that is free."""
    free, spans = [0.0] * cores, dict[int, tuple[float, float]]()
    for id in sorted(runs, key=lambda id: runs[id].start):
        start = max(min(free), *(spans.get(other, (0, 0))[1] for other in jobs[id].after), 0)
        spans[id] = start, start + runs[id].timing.cpu_seconds
        free[free.index(min(free))] = spans[id][1]
    return spans


def _errors(
    tracker: Tracker, runs: dict[int, Recorded], spans: dict[int, tuple[float, float]]
) -> Iterator[tuple[int, float]]:
    whole = max(end for _, end in spans.values())
    events = [(whole * percent / 100, "ask", percent, (0, 0.0)) for percent in PERCENTS]
    for id, (start, end) in spans.items():
        events += [(start, "submit", id, (0, 0)), (end, "finish", id, (0, 0))]
        marks = ((start + share * (end - start), found) for share, found in runs[id].marks)
        events += [(time, "advance", id, found) for time, found in marks if time < end]
    for now, event, id, reached in sorted(events):
        if event == "ask":
            yield id, tracker.outlook(now).seconds / (whole - now) - 1
        elif event == "submit":
            tracker.submit(id, now)
        elif event == "advance":
            tracker.advance(id, *reached, now)
        else:
            tracker.finish(id, now, None if runs[id].timing.resumed else now - spans[id][0])


if __name__ == "__main__":
    typer.run(main)
