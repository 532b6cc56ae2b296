"""A job's log: how the job writes it, and what the controller reads in it."""

import logging
import os
import re
from contextlib import suppress
from pathlib import Path

FOLLOWED = "CSHAPES_FOLLOWED"
"""The environment variable that tells a job to leave the terminal to the view of the run."""
TAIL = 1 << 14
"""Bytes at the end of a log that hold its last error or progress."""
_TIME = r"\d{4}-\d\d-\d\d [\d:,]+ "


class _Formatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        level = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}.get(record.levelno, "")
        return super().formatMessage(record).removesuffix(record.message) + level + record.message


def start_log(path: Path) -> None:
    """Everything goes to the log, native libraries' output too."""
    log = logging.getLogger("pipeline")
    log.setLevel(logging.DEBUG)
    terminal = logging.StreamHandler(os.fdopen(os.dup(2), "w", errors="backslashreplace"))
    terminal.setLevel(logging.CRITICAL if os.environ.get(FOLLOWED) else logging.INFO)
    terminal.setFormatter(_Formatter(f"[{path.stem}] %(message)s"))
    log.addHandler(terminal)
    with path.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    in_file = logging.StreamHandler()
    in_file.setFormatter(_Formatter("%(asctime)s %(message)s"))
    logging.basicConfig(handlers=[in_file])


class ComingLog:
    """Of a job that has just been submitted. On a cluster its last log stays until it starts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stale = path.exists() and path.stat().st_mtime_ns

    def read(self, last_bytes: int | None = None) -> str | None:
        """None while the job has not started."""
        with suppress(OSError), self.path.open("rb") as file:
            if (seen := os.fstat(file.fileno())).st_mtime_ns != self._stale:
                file.seek(max(0, seen.st_size - last_bytes) if last_bytes else 0)
                return file.read().decode(errors="replace")
        return None


def warnings_in(text: str) -> list[str]:
    return re.findall(rf"(?m)^{_TIME}Warning: (.*)", text)


def error_in(text: str) -> str:
    """The last, without its traceback. A job that was killed has none."""
    errors = re.findall(rf"(?ms)^{_TIME}Error: (.*?)(?=^{_TIME}|^Traceback|\Z)", text)
    return errors[-1].strip() if errors else ""
