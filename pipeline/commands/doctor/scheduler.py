"""Checks of SLURM, and of the GPUs on its nodes."""

import importlib.util
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping

from pipeline.commands.doctor.findings import Finding, Status
from pipeline.errors import UserError
from pipeline.workflow.engine.submission import (
    PATIENCE,
    Request,
    asks_for_gpu,
    check_requests,
    options,
)

COMMANDS = ("sbatch", "srun", "squeue", "scancel", "scontrol", "sinfo")
PLUGIN = "snakemake_executor_plugin_slurm"
QUEUE_WAIT = 120
"""Seconds to wait for a GPU node."""


def check_slurm() -> Iterator[Finding]:
    """Nothing here is a failure, since a study can also run on one machine."""
    missing = [command for command in COMMANDS if not shutil.which(command)]
    if len(missing) == len(COMMANDS):
        yield Finding("note", "Not installed, so jobs can run on this machine only.")
        return
    if not importlib.util.find_spec(PLUGIN):
        remedy = f"Run `pip install {PLUGIN.replace('_', '-')}`."
        yield Finding("note", "Snakemake's SLURM plugin is not installed.", remedy)
    if missing:
        remedy = "Use a login node, or load SLURM's module."
        yield Finding("note", f"Not on the PATH: {', '.join(missing)}.", remedy)
        return
    accounting = re.search(r"AccountingStorageType *= *\S*slurmdbd", _ask("scontrol show config"))
    yield Finding(
        "ok",
        f"The controller answers, {'with' if accounting else 'without'} accounting.",
        "" if accounting else "`--profile envs/slurm` needs none.",
    )
    if partitions := gpu_partitions():
        advice = "Jobs ask for them with `--resources gpu=N`."
        yield Finding("ok", f"Partitions with GPUs: {', '.join(partitions)}.", advice)
    else:
        yield Finding("note", "No partition offers GPUs.")


def check_jobs(requests: Mapping[str, Request]) -> Iterator[Finding]:
    check_requests(requests)
    yield Finding("ok", f"It takes the jobs of {', '.join(sorted(requests))}.")


def check_node_gpus(requests: Mapping[str, Request], device: str) -> Iterator[Finding]:
    """Try torch on a compute node, for each kind of GPU that the jobs ask for.

    Where they ask for none, one of the cluster's is tried, and a fault is only a note.
    """
    wanted = [request for request in requests.values() if asks_for_gpu(request)]
    status: Status = "FAIL" if wanted or device == "cuda" else "note"
    if not wanted:
        usual, partitions = requests.get("train", {}), gpu_partitions()
        partition = usual.get("slurm_partition")
        partition = partition if partition in partitions else partitions[0]
        wanted = [usual | {"slurm_partition": partition, "gpu": 1}]
    brief = {"runtime": 10, "mem_mb": 4000, "mem_mb_per_cpu": None}
    for words in dict.fromkeys(tuple(options(request | brief)) for request in wanted):
        yield _try_gpu(words, status)


def _try_gpu(words: tuple[str, ...], failure: Status) -> Finding:
    command = ["srun", *words, "--ntasks=1", sys.executable, "-m", "pipeline.learning.cuda"]
    done = subprocess.run(
        ["srun", "--quiet", f"--immediate={QUEUE_WAIT}", *command[1:]],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if not done.returncode:
        return Finding("ok", f"On a compute node, torch computes on the {done.stdout.strip()}.")
    said = [line for line in done.stderr.splitlines() if not line.startswith("srun:")]
    if said:
        return Finding(failure, f"On a compute node: {said[-1]}", shlex.join(command))
    return Finding(
        "note",
        f"No GPU node was tried ({done.stderr.strip().rpartition('error: ')[2]}).",
        f"To wait for one: {shlex.join(command)}",
    )


def gpu_partitions() -> list[str]:
    """A `*` marks the default partition, and a node may list several generic resources."""
    rows = (line.partition("|") for line in _ask("sinfo --noheader --format=%P|%G").splitlines())
    found = (name.rstrip("*") for name, _, resources in rows if re.search(r"\bgpu:", resources))
    return list(dict.fromkeys(found))


def _ask(command: str) -> str:
    try:
        done = subprocess.run(command.split(), capture_output=True, text=True, timeout=PATIENCE)
        if not done.returncode:
            return done.stdout
        reason = done.stderr.strip().rpartition("\n")[2]
    except subprocess.TimeoutExpired:
        reason = f"no answer in {PATIENCE} s"
    raise UserError(
        f"The controller cannot be reached ({reason}).\n"
        "Try `scontrol ping` on a login node, and ask the cluster's administrators if it is down."
    )
