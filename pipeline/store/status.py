"""Where the last run in a results folder stands. Its controller keeps this one small file."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from pipeline.store import lease

FILE = f"{lease.FOLDER}/status.json"


class Stage(NamedTuple):
    name: str
    done: int
    running: int
    total: int


class Running(NamedTuple):
    name: str
    seconds: float
    seconds_left: float


class Failure(NamedTuple):
    name: str
    cause: str
    log: str


@dataclass
class Status:
    token: str
    """Of the controller's lease."""
    targets: str
    log: str
    """Snakemake's own."""
    state: Literal["starting", "running", "finished", "failed", "stopped"] = "starting"
    started: float = field(default_factory=time.time)
    updated: float = field(default_factory=time.time)
    stages: list[Stage] = field(default_factory=list)
    running: list[Running] = field(default_factory=list)
    queued: int = 0
    failures: list[Failure] = field(default_factory=list)
    seconds_left: float = 0
    is_rough: bool = True
    """Whether most of the time left is that of jobs unlike any that has run here."""

    @property
    def is_live(self) -> bool:
        return self.state in ("starting", "running")


def write_status(results: Path, status: Status) -> None:
    """No journal records it, since that would grow with every second of the run."""
    scratch = results / f"{FILE}~"
    scratch.write_text(json.dumps(asdict(status)), encoding="ascii")
    scratch.replace(results / FILE)


def read_status(results: Path) -> Status | None:
    """A run whose controller was killed reads as stopped."""
    holder = lease.last_holder(results)  # first, or a run could end well in between
    try:
        status = Status(**json.loads((results / FILE).read_bytes()))
    except (FileNotFoundError, ValueError):
        return None
    status.stages = list(map(Stage._make, status.stages))
    status.running = list(map(Running._make, status.running))
    status.failures = list(map(Failure._make, status.failures))
    if status.is_live and not (holder and holder.token == status.token and holder.is_alive):
        status.state = "stopped"
    return status
