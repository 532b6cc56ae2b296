"""What each finished job cost. Estimates and the report read these records."""

import json
import resource
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from pipeline.settings.fingerprint import fingerprint
from pipeline.store.atomic import write_text
from pipeline.store.progress import progress_folder

FOLDER = "logs/times"
HEAD_START = threading.Event()
"""A job sets this if it takes over earlier work, so that no estimate is made from its time."""


@dataclass(frozen=True)
class Timing:
    job: str
    """A key of `JOBS`."""
    output: str
    threads: int
    host: str
    seconds: float
    """From the start of the job's process."""
    cpu_seconds: float
    peak_mb: float
    """Of the job's process, plus that of its largest child."""
    resumed: bool
    """Whether an earlier attempt, or another job, had done part of the work."""
    device: str = "cpu"
    """Or the name of the GPU that torch used."""


@contextmanager
def timed(results: Path, job: str, output: str, threads: int, *, has_gpu: bool) -> Iterator[None]:
    if progress_folder(results, output).exists():
        HEAD_START.set()
    start = time.monotonic()
    start -= sum(psutil.Process().cpu_times()[:2])  # imports, which keep one core busy
    yield
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    timing = Timing(
        job,
        output,
        threads,
        socket.gethostname(),
        seconds=time.monotonic() - start,
        cpu_seconds=sum(usage.ru_utime + usage.ru_stime for usage in used),
        peak_mb=sum(usage.ru_maxrss for usage in used) / 1024,
        resumed=HEAD_START.is_set(),
        device=_device(has_gpu),
    )
    write_text(_file(results, job, output), json.dumps(asdict(timing)))


def read_timings(results: Path) -> list[Timing]:
    files = sorted((results / FOLDER).glob("[!.]*.json"))
    return [Timing(**json.loads(file.read_bytes())) for file in files]


def unbroken_seconds(results: Path, job: str, output: str) -> float | None:
    """None if the job had a head start, or if a cluster does not show its record yet."""
    if not (file := _file(results, job, output)).exists():
        return None
    timing = Timing(**json.loads(file.read_bytes()))
    return None if timing.resumed else timing.seconds


def _file(results: Path, job: str, output: str) -> Path:
    return results / FOLDER / f"{job}-{fingerprint(output)}.json"


def _device(has_gpu: bool) -> str:
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        return torch.cuda.get_device_name()
    return "GPU" if has_gpu else "cpu"  # Cycles, in a child process
