"""What one unit of work costs. `python -m benchmarks.rates` records the typical rates."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pipeline.workflow.estimates.work import Amounts, Work

TYPICAL = Path(__file__).with_name("typical.json")
"""By preset and subject, on one core."""
USUAL_NETWORK = "view-field 2.5d 1"
"""It stands in for a user's own."""
GPU_IN_CORES = 50
"""For networks. It is a guess, which the first job on a GPU corrects."""
FIXED_SECONDS = {"scores": 4, "report": 15}
"""Of the kinds of job that have no size. Those that are not named take about 2 s."""


@dataclass(frozen=True)
class Rates:
    start_up: float
    """Seconds before a job does any work."""
    seconds: dict[str, float] = field(default_factory=dict)
    bytes: dict[str, float] = field(default_factory=dict)
    device: str = ""

    def seconds_for(self, amounts: Amounts) -> float:
        return sum(each * amounts[unit] for unit, each in self.seconds.items())

    def bytes_for(self, amounts: Amounts) -> float:
        return sum(each * amounts[unit] for unit, each in self.bytes.items())


def typical_rates(preset: str, work: Work, threads: int, *, on_gpu: bool) -> Rates:
    if not work.subject:
        return Rates(FIXED_SECONDS.get(work.like[0], 2))
    cores = GPU_IN_CORES if on_gpu and work.run_seed else threads
    return _on_cores(preset, work.subject, cores)


@cache
def _on_cores(preset: str, subject: str, cores: int) -> Rates:
    recorded = json.loads(TYPICAL.read_bytes())[preset]
    rates = Rates(**recorded.get(subject, recorded[USUAL_NETWORK]))
    seconds = {unit: each / cores for unit, each in rates.seconds.items()}
    return Rates(rates.start_up, seconds, rates.bytes)
