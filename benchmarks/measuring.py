"""What every row of the benchmark is given, how it measures, and what it returns."""

import cProfile
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pipeline.errors import UserError

CSHAPES = Path(sys.executable).with_name("cshapes")


@dataclass(frozen=True)
class Bench:
    meshes: list[Path]
    folder: Path
    """Where the meshes were chosen from."""
    scratch: Path
    sdf_reference: Path | None = None
    split: Path | None = None


class Result(NamedTuple):
    """A line of the table."""

    work: str
    peer: str
    ours: str
    result: str = ""
    target: str = ""
    profile: str = ""
    """Where our time goes, if the target is missed."""


def target(text: str, is_met: bool) -> str:
    return f"{text}: met" if is_met else f"{text}: **missed**"


def compared(
    work: str,
    peer: float,
    ours: float,
    ratio: float | None = None,
    profile: Callable[[], str] = str,
) -> Result:
    """The line for two times, in seconds, of which ours should be `ratio` times shorter.

    `profile` is called only if it is not.
    """
    line = Result(work, duration(peer), duration(ours), f"{peer / ours:.1f}x")
    if not ratio:
        return line
    is_met = peer / ours >= ratio
    return line._replace(target=target(f"{ratio:g}x", is_met), profile="" if is_met else profile())


def python_profile(function: Callable[..., object], *arguments: object) -> str:
    """The functions in which a call spends most of its CPU time."""
    profiler = cProfile.Profile(time.process_time)
    profiler.runcall(function, *arguments)
    return largest_shares(
        (
            code if isinstance(code, str) else f"{Path(code.co_filename).name}: {code.co_qualname}",
            seconds,
        )
        for code, seconds in ((entry.code, entry.inlinetime) for entry in profiler.getstats())
    )


def largest_shares(parts: Iterable[tuple[str, float]]) -> str:
    """A profile's text, from the names and the times of its parts."""
    ranked = sorted(parts, key=lambda part: -part[1])
    total = sum(seconds for _, seconds in ranked)
    return "".join(f"{seconds / total:4.0%}  {name}\n" for name, seconds in ranked[:10])


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def timed[T](function: Callable[..., T], *arguments: object, **options: object) -> tuple[float, T]:
    """A call's CPU seconds, which other work on the machine changes little, and its result."""
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


class Cost(NamedTuple):
    """Of a command and all of its processes."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    """Of the largest process. It is never less than what the caller held."""

    def times(self) -> str:
        return f"{duration(self.seconds)} ({duration(self.cpu_seconds)})"


def timed_command(command: Sequence[object], folder: Path) -> Cost:
    start, words = time.perf_counter(), [str(word) for word in command]
    with (folder / "output.txt").open("w+") as output:
        process = subprocess.Popen(words, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            raise UserError(f"{' '.join(words)} failed: {output.read()[-500:]}")
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def report(results: Sequence[Result]) -> str:
    """The table, and then the profile of each missed target."""
    lines = [[name.capitalize() for name in Result._fields], ["---"] * 5, *results]
    table = "".join(f"| {' | '.join(line[:5])} |\n" for line in lines)
    missed = (result for result in results if result.profile)
    return table + "".join(f"\n## Profile: {r.work}\n\n```\n{r.profile}```\n" for r in missed)
