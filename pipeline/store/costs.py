"""What each exposure of a run took to learn, without the start of its job or its scoring."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.store.atomic import write_text

Costs = dict[str, dict[str, float]]
"""By exposure, the `cpu_seconds` of the job and its loaders, and the `seconds` on the clock."""


@contextmanager
def recording_cost(path: Path, exposure: int) -> Iterator[None]:
    clock, cpu = time.monotonic(), sum(os.times()[:4])
    yield
    cost = {"cpu_seconds": sum(os.times()[:4]) - cpu, "seconds": time.monotonic() - clock}
    write_text(path, json.dumps(read_costs(path) | {str(exposure): cost}))


def read_costs(path: Path) -> Costs:
    """An exposure that was resumed, or taken over from another run, has none."""
    return json.loads(path.read_bytes() or "{}") if path.exists() else {}
