"""What each kind of job asks a scheduler for. `--set-resources` overrides any of it."""

import inspect
from collections.abc import Callable
from typing import Any, Literal

from pipeline.settings.schema import Settings

Kind = Literal["light", "pictures", "sketch", "rgb", "sdf", "network", "analysis", "features"]
RESUMABLE = ("sketch", "rgb", "sdf", "network", "analysis")
ON_GPU = ("rgb", "network", "features")
MINUTES = {"test": 30, "demo": 60, "paper": 240}
"""Short enough for most queues. A resumable job that needs longer queues again."""
NETWORK_MB = {"test": 1000, "demo": 3000, "paper": 16_000}
PYTHON_MB = 1500
"""The job's interpreter and libraries, and the two Snakemakes that wrap it on a cluster."""


def requests(settings: Settings, kind: Kind, uses_gpus: Callable[[], bool]) -> dict[str, Any]:
    """A rule's resources. Each retry gets more memory, and more time if it has to start anew."""
    # There must be time to reach the next save, even past an object that hangs.
    longest_step = max(settings.corpus.time_limit, settings.compute.save_every)
    minutes = max(MINUTES[settings.preset], round(2 * longest_step / 60))
    memory = PYTHON_MB + _working_mb(settings, kind)

    return {
        "mem_mb": _by_attempt(lambda attempt: memory * attempt),
        "runtime": minutes if kind in RESUMABLE else _by_attempt(lambda attempt: minutes * attempt),
        "gpu": _by_attempt(lambda attempt: int(uses_gpus())) if kind in ON_GPU else 0,
        "tasks_per_gpu": 0,  # or the SLURM plugin adds --ntasks-per-gpu, which some sites refuse
    }


def _by_attempt(amount: Callable[[int], int]) -> Callable[[Any, int], int]:
    def resource(wildcards: Any, attempt: int) -> int:
        return amount(attempt)

    # Snakemake asks for it twice for each job, which would take a twentieth of a dry run.
    vars(resource)["__signature__"] = inspect.signature(resource)
    return resource


def _working_mb(settings: Settings, kind: Kind) -> int:
    """Generous estimates. `logs/times/` holds what jobs really took."""
    model = 4000 if settings.meshes else 500
    views = 64 * settings.views.count * settings.views.size**2 // 10**6
    network = NETWORK_MB[settings.preset] + 500 * settings.compute.threads
    return {
        "light": NETWORK_MB[settings.preset] // 4,
        "pictures": NETWORK_MB[settings.preset] // 2,
        "sketch": model + views,
        "rgb": model + views + 1000,
        "sdf": model + 100 * settings.sdf.resolution**3 // 10**6,
        "network": network,
        "analysis": network,
        "features": network,
    }[kind]
