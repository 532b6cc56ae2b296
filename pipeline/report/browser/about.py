"""How the study was made: its settings, its software and what its jobs cost."""

import json
import platform
from collections import defaultdict
from datetime import timedelta
from importlib.metadata import distributions
from pathlib import Path

import yaml

from pipeline.settings.schema import Settings
from pipeline.store.timings import read_timings

PACKAGES = {
    *("continual-shapes", "snakemake", "torch", "numpy", "scipy", "bpy", "trimesh", "embreex"),
    *("libigl", "scikit-image", "h5py", "matplotlib", "pandas"),
}


def settings(given: Settings) -> list[str]:
    """YAML, in one block for each section. A report is passed on, so paths keep only their end."""
    values = given.model_dump(exclude={"results"})
    plain = json.loads(json.dumps(values, default=lambda path: Path(path).name))
    sections = [{key: value} for key, value in plain.items() if isinstance(value, dict) and value]
    rest = {key: value for key, value in plain.items() if {key: value} not in sections}
    return [
        yaml.safe_dump(block, sort_keys=False, allow_unicode=True) for block in (rest, *sections)
    ]


def versions() -> dict[str, str]:
    found = {d.name.lower(): d.version for d in distributions() if d.name.lower() in PACKAGES}
    return {"Python": platform.python_version()} | dict(sorted(found.items()))


def job_times(folder: Path) -> list[tuple[object, ...]]:
    """For each kind of job: how many; their time, CPU time and longest time; and peak memory."""
    kinds = defaultdict(list)
    for timing in read_timings(folder):
        stage = timing.output.split("/")[1].partition("-")[0]
        kinds[f"{stage} shard" if timing.job == "shard" else timing.job].append(timing)
    return [
        (
            kind,
            len(jobs),
            _clock(sum(job.seconds for job in jobs)),
            _clock(sum(job.cpu_seconds for job in jobs)),
            _clock(max(job.seconds for job in jobs)),
            f"{max(job.peak_mb for job in jobs):,.0f} MB",
        )
        for kind, jobs in sorted(kinds.items(), key=lambda kind: -sum(j.seconds for j in kind[1]))
    ]


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
