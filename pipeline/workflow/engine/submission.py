"""Asking SLURM, before the first job, whether it will take every rule's jobs.

Otherwise a wrong partition for training would show only once the dataset is built.
"""

import logging
import re
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from pipeline.errors import UserError
from pipeline.workflow.engine.slurm import ask, seconds

log = logging.getLogger(__name__)
Request = dict[str, Any]
"""A job's resources, by the names that Snakemake's SLURM plugin documents."""
PATIENCE = 30
"""Seconds. A client retries for a minute or more if the controller is down."""
_OPTIONS = {
    "slurm_account": "account",
    "slurm_partition": "partition",
    "clusters": "clusters",
    "qos": "qos",
    "constraint": "constraint",
    "gres": "gres",
    "runtime": "time",
    "mem_mb_per_cpu": "mem-per-cpu",
    "mem_mb": "mem",
}
_FOR_GOOD = re.compile(r"(?i)invalid|configuration is not available|can ?not be satisfied|denied")
"""Other refusals, such as a full queue, may pass."""


def options(request: Request) -> list[str]:
    """For sbatch or srun."""
    given = {key: str(value) for key in _OPTIONS if (value := request.get(key))}
    if "mem_mb_per_cpu" in given:
        given.pop("mem_mb", None)
    if "slurm_account" in given:  # Of several, the plugin takes the first.
        given["slurm_account"] = re.split(r"[,\s]+", given["slurm_account"])[0]
    words = [f"--{_OPTIONS[key]}={value}" for key, value in given.items()]
    if gpus := request.get("gpu"):
        words.append(
            f"--gpus={model}:{gpus}" if (model := request.get("gpu_model")) else f"--gpus={gpus}"
        )
    return words + shlex.split(request.get("slurm_extra") or "")


def asks_for_gpu(request: Request) -> bool:
    return bool(request.get("gpu")) or "gpu" in str(request.get("gres", ""))


def check_requests(requests: Mapping[str, Request]) -> None:
    """Raise a UserError if the jobs of one of these rules would be refused, or wait forever."""
    rules = defaultdict(list)
    for rule, request in requests.items():
        rules[*options(request)].append(rule)
    for words, names in rules.items():
        if reason := _refusal(words, requests[names[0]]):
            raise UserError(
                f"SLURM will not run the jobs of {', '.join(names)}, which ask for "
                f"{shlex.join(words)}: {reason}.\nSet slurm_account, slurm_partition and the other "
                "resources in your profile, under default-resources or set-resources."
            )


def _refusal(words: tuple[str, ...], request: Request) -> str:
    """An empty job is submitted for later, and cancelled.

    `--test-only` would refuse while nodes are down, and `--hold` would not look at the nodes.
    """
    later = "--parsable", "--begin=now+1hour", "--job-name=cshapes-check", "--output=/dev/null"
    try:
        done = subprocess.run(
            ["sbatch", *later, *words, "--wrap=true"],
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
    except FileNotFoundError:
        raise UserError(
            "sbatch is not on the PATH. Use a login node, or load SLURM's module"
        ) from None
    except subprocess.TimeoutExpired:
        raise UserError(f"sbatch gave no answer in {PATIENCE} s. Try `scontrol ping`") from None
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2].rpartition("failed: ")[2]
        if _FOR_GOOD.search(reason):
            return reason
        log.warning("SLURM did not take a test job: %s", reason)
        return ""
    if not (submitted := re.search(r"(?m)^(\d+)(?:;(\S+))?$", done.stdout)):
        return ""
    job, cluster = submitted.groups()
    where = [f"--clusters={cluster}"] if cluster else []
    try:
        return _over_time_limit(job, request, where)
    finally:
        ask("scancel", *where, job)


def _over_time_limit(job: str, request: Request, where: list[str]) -> str:
    """By default SLURM takes such a job, and never starts it. A QOS may lift the limit."""
    partition = ask("squeue", *where, "--noheader", "-o%P", f"--jobs={job}")
    if not partition or request.get("qos") or not request.get("runtime"):
        return ""
    limits = ask("sinfo", *where, "--noheader", "-o%l", f"--partition={partition.split()[-1]}")
    longest = max((limits or "infinite").split(), key=seconds)
    if seconds(longest) >= 60 * int(request["runtime"]):
        return ""
    return f"partition {partition} allows at most {longest}, so lower `runtime`, in minutes"
