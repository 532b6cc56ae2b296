"""What was read from input files, kept for as long as the files' status stays the same.

It lies in the user's cache folder: it belongs to no one study, and a dry run may add to it.
"""

import json
import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from pipeline.settings.fingerprint import VERSIONS, fingerprint
from pipeline.store.atomic import write_text

log = logging.getLogger(__name__)
SETTLED = 2.0
"""Seconds after which a further change to a file is sure to give it another status."""
_SAVING_INTERVAL = 60.0
_MOST_THREADS = 8


class Reading(NamedTuple):
    """A value that JSON can hold, and what it was read from."""

    value: Any
    sources: Iterable[str | Path] | None = ()
    """Files and folders. None where the value must not be kept."""


def status(path: str | Path) -> tuple[int, int, int, int]:
    """No program can set the last of these, so it tells apart files of one size and date."""
    info = os.stat(path)  # noqa: PTH116  pathlib is too slow for 52,000 objects
    return info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns


def remembered(
    root: Path, topic: str, keys: Sequence[str], read: Callable[[str], Reading]
) -> dict[str, Any]:
    """The value of each key: from memory, or else read in threads under a progress bar."""
    memory = Memory(root, topic)
    values = {key: memory.recall(key) for key in keys}
    if not (unknown := [key for key, value in values.items() if value is None]):
        return values

    def timed(key: str) -> tuple[str, float, Reading]:
        return key, time.time(), read(key)

    threads = min(_MOST_THREADS, os.process_cpu_count() or 1, 1 + len(unknown) // 16)
    interval = 0.2 if sys.stderr.isatty() else 20
    bar = tqdm(desc=topic, total=len(unknown), unit="file", delay=1, mininterval=interval)
    try:
        with bar, ThreadPool(threads) as pool:
            for key, start, reading in pool.imap(timed, unknown, 1 + len(unknown) // 2000):
                values[key] = reading.value
                memory.keep(key, reading, start)
                bar.update()
    finally:
        memory.save()
    return values


class Memory:
    """One file, which gives for each key its value, its sources' status and their paths."""

    def __init__(self, root: Path, topic: str) -> None:
        home = os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()
        name = fingerprint(str(root), topic, VERSIONS["sdf"], VERSIONS["rgb"])
        self._path, self._prefix = Path(home, "cshapes", f"{name}.json"), f"{root}/"
        self._saved = time.monotonic()
        self._entries: dict[str, list[Any]] = {}
        with suppress(OSError, ValueError):
            self._entries = json.loads(self._path.read_bytes())

    def recall(self, key: str) -> Any:
        if key in self._entries:
            value, stamp, *sources = self._entries[key]
            paths = (path if path.startswith("/") else self._prefix + path for path in sources)
            with suppress(OSError):
                if hash(tuple(map(status, paths))) == stamp:
                    return value
        return None

    def keep(self, key: str, reading: Reading, start: float) -> None:
        """Unless a source changed while it was read, or might yet within one tick of the clock."""
        if reading.sources is None:
            return
        paths = list(map(str, reading.sources))
        with suppress(OSError):
            statuses = tuple(map(status, paths))
            if all(changed / 1e9 < start - SETTLED for *_, changed in statuses):
                sources = (path.removeprefix(self._prefix) for path in paths)
                self._entries[key] = [reading.value, hash(statuses), *sources]
        if time.monotonic() - self._saved > _SAVING_INTERVAL:
            self.save()

    def save(self) -> None:
        self._saved = time.monotonic()
        if not self._entries:
            return
        try:
            write_text(self._path, json.dumps(self._entries, separators=(",", ":")))
        except OSError as error:
            log.warning(
                "Cannot write in %s (%s), so the inputs will be read again next time. "
                "XDG_CACHE_HOME names another place.",
                self._path.parent,
                error.strerror,
            )
