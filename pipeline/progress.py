"""Progress of long loops, as log lines, which the view of a run also reads."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta

INTERVAL = 10.0
LINE = re.compile(r"(?:exposure (\d+), )?[\w ]+: (\d+) of (\d+), .* left$", re.MULTILINE)
log = logging.getLogger(__name__)


def progress[T](steps: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield `steps`, and say every `INTERVAL` seconds, and at the end, how far they have come."""
    start = reported = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if (now := time.monotonic()) - reported > INTERVAL or done == total:
            left = timedelta(seconds=round((now - start) * (total - done) / done))
            level = logging.INFO if done < total else logging.DEBUG
            log.log(level, "%s: %d of %d, %s left", label, done, total, left)
            reported = now


def last_progress(text: str) -> tuple[int, float] | None:
    """The exposure, or else 0, and the share of its loop that the last such line shows."""
    for exposure, done, total in LINE.findall(text)[-1:]:
        return int(exposure or 0), int(done) / int(total)
    return None
