"""`python -m benchmarks.rates [PRESET...]` records the typical rates that estimates start from."""

import json
import sys
import tempfile
from typing import Any

from pipeline.commands.plan.speeds import Speeds
from pipeline.store.atomic import write_text
from pipeline.workflow.estimates.rates import TYPICAL
from pipeline.workflow.estimates.work import Work, network_of
from pipeline.workflow.plan.datasets import STAGES
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan


def measure(preset: str) -> dict[str, Any]:
    """Each stage and network, on one core and on the built-in corpus."""
    with tempfile.TemporaryDirectory() as folder:
        small = {"corpus": {"builtin_objects": 5}, "compute": {"device": "cpu"}}
        plan = Plan(Study.scan({"preset": preset, "results": folder, **small}))
        run_seeds = {network_of(r.run): r for r in reversed(plan.every_run_seed)}
        speeds, found = Speeds(plan), {}
        for subject, run_seed in (dict.fromkeys(STAGES) | run_seeds).items():
            rates = vars(speeds.of(Work((), subject, run_seed=run_seed), threads=1))
            found[subject] = {key: rates[key] for key in ("start_up", "seconds", "bytes")}
    return json.loads(json.dumps(found), parse_float=lambda text: float(f"{float(text):.3g}"))


if __name__ == "__main__":
    table = json.loads(TYPICAL.read_bytes())
    table |= {preset: measure(preset) for preset in sys.argv[1:] or list(table)}
    write_text(TYPICAL, json.dumps(table, indent=1, sort_keys=True) + "\n")
