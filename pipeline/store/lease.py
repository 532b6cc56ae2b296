"""One controller at a time for each results folder, without file locks, which Lustre may lack.

Each controller makes the next numbered folder under `cache/controller`, by a rename that only one
can win, and keeps touching the file in it. Its successor takes over once it is dead, and any job
that outlived it then sees another name in the latest folder and stops.
"""

import contextlib
import json
import logging
import os
import shutil
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from pipeline.errors import UserError

log = logging.getLogger(__name__)
CONTROLLER = "CSHAPES_CONTROLLER"
"""The environment variable that tells each job which controller started it."""
FOLDER, FILE, ENDED = "cache/controller", "holder.json", "ended"
BEAT, SILENCE = 2.0, 120.0
"""Seconds between touches; and without one, until a controller on another host counts as dead."""


class Holder(NamedTuple):
    host: str
    pid: int
    born: int
    token: str
    touched: float
    """In seconds since the epoch; 0 once it has let go."""

    @property
    def is_local(self) -> bool:
        return self.host == socket.gethostname()

    @property
    def is_alive(self) -> bool:
        if self.is_local:
            return bool(self.touched) and _birth(self.pid) == self.born
        return time.time() - self.touched < SILENCE


def last_holder(results: Path) -> Holder | None:
    """The controller that works in the folder, or that did so last."""
    return _holder(results, _last_turn(results))


@contextlib.contextmanager
def leased(results: Path) -> Iterator[str]:
    """Hold the results folder, or say who does. Gives the token by which jobs know the holder."""
    token, ended = uuid.uuid4().hex, threading.Event()
    while not (file := _take(results, token)):
        continue

    def beat() -> None:
        while not ended.wait(BEAT):
            with contextlib.suppress(OSError):
                os.utime(file)

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield token
    finally:
        ended.set()
        heart.join()
        with contextlib.suppress(OSError):
            file.with_name(ENDED).touch()


def check_controller(results: Path) -> None:
    """Refuse to work for a controller that has been replaced. A job run by hand has none."""
    own, holder = os.environ.get(CONTROLLER), last_holder(results)
    if own and holder and own != holder.token:
        raise UserError(f"A later run has taken over {results}")


def follow_controller(results: Path) -> None:
    """End this process as soon as its controller is replaced."""

    def watch() -> None:
        try:
            while True:
                time.sleep(BEAT / 4)
                check_controller(results)
        except UserError as error:
            log.error("Stopping: %s", error)
            os._exit(1)

    check_controller(results)
    threading.Thread(target=watch, daemon=True).start()


def _take(results: Path, token: str) -> Path | None:
    """The file of the turn that was won, or None if another process was quicker."""
    last, folder = _last_turn(results), results / FOLDER
    if (holder := _holder(results, last)) and holder.is_alive:
        where = f"{results} is in use by process {holder.pid}"
        if holder.is_local:
            raise UserError(f"{where}. Let it finish, or stop it.")
        raise UserError(f"{where} on {holder.host}. If that has died, wait {SILENCE:g} s.")
    me = {"host": socket.gethostname(), "pid": os.getpid(), "born": _birth(os.getpid())}
    claim, turn = folder / f".{token}", folder / str(last + 1)
    claim.mkdir(parents=True)
    try:
        (claim / FILE).write_text(json.dumps(me | {"token": token}), encoding="ascii")
        claim.rename(turn)  # fails if the other is there, since that is never empty
    except OSError:
        shutil.rmtree(claim, ignore_errors=True)
        if _last_turn(results) == last:
            raise
        return None
    if _last_turn(results) != last + 1:  # so slow that this turn had come and gone
        shutil.rmtree(turn, ignore_errors=True)
        return None
    shutil.rmtree(folder / str(last), ignore_errors=True)
    return turn / FILE


def _last_turn(results: Path) -> int:
    turns = (path.name for path in (results / FOLDER).glob("*"))
    return max((int(name) for name in turns if name.isdigit()), default=0)


def _holder(results: Path, turn: int) -> Holder | None:
    file = results / FOLDER / str(turn) / FILE
    try:
        touched = 0 if file.with_name(ENDED).exists() else file.stat().st_mtime
        return Holder(**json.loads(file.read_bytes()), touched=touched)
    except (OSError, ValueError):
        return None


def _birth(pid: int) -> int | None:
    """When a live process began, in ticks since boot. It tells apart two with one pid."""
    try:
        process = psutil.Process(pid)
        alive = process.status() != psutil.STATUS_ZOMBIE
        return round(100 * (process.create_time() - psutil.boot_time())) if alive else None
    except psutil.NoSuchProcess:
        return None
