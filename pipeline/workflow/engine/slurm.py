"""Keeping SLURM jobs going where the executor plugin would fail them, or wait for them forever.

A requeued job keeps its id, so Snakemake sees one long job and spends no retry on it.
"""

import logging
import os
import subprocess
import threading
import time
from collections.abc import Callable

log = logging.getLogger(__name__)
OWN_JOB = "CSHAPES_SLURM_JOB"
"""The id of a SLURM job that runs just this job. One that runs a whole study is the user's."""
MARGIN = 60
"""Seconds before its time limit at which a job queues again."""
POLL = 30
"""Seconds between questions to SLURM."""


def outlast_time_limit(saved_since: Callable[[float], bool]) -> None:
    """Requeue this job shortly before its limit. One that saved nothing times out instead."""
    job, start = os.environ.get(OWN_JOB), time.time()

    def watch(job: str) -> None:
        # Ask again after each wait, since an operator can move the limit.
        while (wait := _seconds_left(job) - MARGIN) > 0:
            time.sleep(min(wait, 20 * POLL))
        while not saved_since(start):
            time.sleep(1)
        log.info("Near the time limit, so queueing again")
        while ask("scontrol", "requeue", job) is None:
            time.sleep(MARGIN / 6)

    if job:
        threading.Thread(target=watch, args=[job], daemon=True).start()


def requeue_preempted(name: str) -> None:
    """Keep requeueing the jobs of this name that SLURM cancels to make room for others."""

    def watch() -> None:
        while True:
            time.sleep(POLL)
            found = ask("squeue", "--noheader", "--states=PREEMPTED", "-o%i", f"--name={name}")
            for job in (found or "").split():
                log.warning("SLURM job %s was pre-empted, so it queues again", job)
                ask("scontrol", "requeue", job)

    threading.Thread(target=watch, daemon=True).start()


def seconds(duration: str) -> float:
    """From SLURM's `[days-][hours:]minutes:seconds`. A limit that has passed reads INVALID."""
    if not duration[:1].isdigit():
        return 0 if duration == "INVALID" else float("inf")
    parts = reversed(duration.replace("-", ":").split(":"))
    return sum(int(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86_400), strict=False))


def _seconds_left(job: str) -> float:
    while (left := ask("squeue", "--noheader", "-o%L", f"--jobs={job}")) is None:
        time.sleep(MARGIN / 6)
    return seconds(left)


def ask(*command: str) -> str | None:
    """What a command prints, or None if it fails, as they do while slurmctld is busy."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SQUEUE_")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        log.debug("%s failed: %s", command[0], done.stderr.strip())
        return None
    return done.stdout.strip()
