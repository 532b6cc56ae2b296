"""Giving each job a GPU of its own. Snakemake counts GPUs, but assigns none."""

import itertools
import os
import socket
import subprocess

from pipeline.workflow.engine.slurm import OWN_JOB

GRANTED = "CSHAPES_GPU"
"""The environment variable that tells a job its `gpu` resource. A job run by hand has none."""
VISIBLE = "CUDA_VISIBLE_DEVICES"


def visible_gpus() -> list[str]:
    """This machine's GPUs that we may use, as CUDA_VISIBLE_DEVICES names them."""
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        installed = subprocess.run(query, capture_output=True, text=True, check=True).stdout.split()
    except (OSError, subprocess.CalledProcessError):
        return []
    if VISIBLE not in os.environ:
        return installed

    def is_gpu(name: str) -> bool:
        return name.startswith(("GPU-", "MIG-")) or (name.isdigit() and int(name) < len(installed))

    # CUDA reads the list up to the first entry that it does not know, such as -1.
    return list(itertools.takewhile(is_gpu, os.environ[VISIBLE].replace(" ", "").split(",")))


def holds_gpu() -> bool:
    """Whether Snakemake gave this job a GPU."""
    return os.environ.get(GRANTED, "0") != "0"


def claim_gpu() -> None:
    """Hide all but the least busy GPU from this process and its children, or all if it has none."""
    granted = os.environ.get(GRANTED)
    if "SLURM_STEP_GPUS" in os.environ and os.environ.get(OWN_JOB):
        return  # SLURM has chosen
    if granted == "0":
        os.environ[VISIBLE] = ""
    elif granted and (gpus := visible_gpus()):
        claims = ((share, gpu) for share in itertools.count() for gpu in gpus)
        os.environ[VISIBLE] = next(gpu for share, gpu in claims if _hold(f"{gpu}-{share}"))


def _hold(name: str) -> bool:
    """Take a name in Linux's abstract socket namespace, which frees it however the process ends."""
    with socket.socket(socket.AF_UNIX) as claim:
        try:
            claim.bind(f"\0cshapes-gpu-{name}")
        except OSError:
            return False
        claim.detach()
    return True
