"""Progress of long loops, as log lines: several jobs share one terminal, so bars would clash."""

import logging
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta

INTERVAL = 20.0
log = logging.getLogger(__name__)


def progress[T](steps: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield `steps`, and say every `INTERVAL` seconds how far they have come."""
    start = reported = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if (now := time.monotonic()) - reported > INTERVAL and done < total:
            left = timedelta(seconds=round((now - start) * (total - done) / done))
            log.info("%s: %d of %d, %s left", label, done, total, left)
            reported = now
