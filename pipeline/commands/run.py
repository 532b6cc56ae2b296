"""`cshapes run`."""

import os
import sys
from pathlib import Path

from pipeline.workflow.engine import WORKFLOW

SLURM = "envs/slurm"


def run() -> None:
    """Run the workflow from any folder. All arguments go to Snakemake."""
    arguments = with_profiles(sys.argv[2:])  # typer would drop a `--`
    snakefile = str(WORKFLOW / "Snakefile")
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", "-s", snakefile, *arguments])


def with_profiles(arguments: list[str]) -> list[str]:
    """Find `--profile envs/slurm` from any folder, and lay the user's usual profile over it.

    Snakemake would ignore SNAKEMAKE_PROFILE beside it, and with that their account and partition.
    """
    words = [w for a in arguments for w in (a.split("=", 1) if a.startswith("--profile=") else [a])]
    for index in range(1, len(words)):
        if words[index - 1] == "--profile" and Path(words[index]) == Path(SLURM):
            ours = SLURM if Path(SLURM).exists() else str(WORKFLOW / SLURM)
            theirs = os.environ.get("SNAKEMAKE_PROFILE")
            words[index : index + 1] = [ours, "--profile", theirs] if theirs else [ours]
            break
    return words
