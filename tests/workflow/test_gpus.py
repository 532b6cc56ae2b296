"""With a fake nvidia-smi: no test here touches a real GPU."""

import os
import re
import subprocess
import sys

import pytest

from pipeline.workflow.engine.gpus import visible_gpus

JOB = """
import os, sys
from pipeline.workflow.engine.gpus import claim_gpu
claim_gpu()
print(os.environ.get("CUDA_VISIBLE_DEVICES"), flush=True)
sys.stdin.read()
"""
A, B = (f"GPU-{name}{os.getpid()}" for name in "ab")


@pytest.fixture
def nvidia_smi(tmp_path, monkeypatch):
    def install(script):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    install(f"echo {A}; echo {B}")
    return install


@pytest.fixture
def start_job(nvidia_smi):
    """Starts a process as a job starts, and gives it with the GPUs that it is left to see."""
    jobs = []

    def start(**environment):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        job = subprocess.Popen([sys.executable, "-c", JOB], env=os.environ | environment, **pipes)
        jobs.append(job)
        return job, job.stdout.readline().strip()

    yield start
    for job in jobs:
        job.communicate()


@pytest.mark.parametrize(
    ("setting", "usable"),
    [("1", ["1"]), ("1, 0", ["1", "0"]), (B, [B]), ("0,7,1", ["0"]), ("-1", []), ("", [])],
    ids=range(6),
)
def test_only_visible_gpus_count(nvidia_smi, monkeypatch, setting, usable):
    assert visible_gpus() == [A, B]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", setting)
    assert visible_gpus() == usable


def test_each_job_gets_its_own_gpu_and_a_killed_one_frees_it(start_job):
    (_, first), (second_job, second) = (start_job(CSHAPES_GPU="1") for _ in range(2))
    assert (first, second) == (A, B)
    second_job.kill()
    second_job.wait()
    assert [start_job(CSHAPES_GPU="1")[1] for _ in range(3)] == [B, A, B]


def test_a_job_keeps_to_the_gpus_that_it_was_given(start_job):
    assert start_job(CSHAPES_GPU="1", CUDA_VISIBLE_DEVICES=B)[1] == B
    assert start_job(CSHAPES_GPU="0")[1] == ""
    slurm = {"CSHAPES_SLURM_JOB": "7", "SLURM_STEP_GPUS": "2,3", "CUDA_VISIBLE_DEVICES": "0,1"}
    assert start_job(CSHAPES_GPU="0", **slurm)[1] == "0,1"


def test_the_workflow_counts_the_gpus(nvidia_smi, snakemake, tmp_path):
    listing = snakemake(tmp_path, "fig4", "--dry-run")
    asking = re.findall(r"rule (\w+):(?:\n .*)*[ ,]gpu=1", listing)
    assert sorted(asking) == ["evaluate", "train"]
    corpus = re.search(r"output: (\S+classes.json)", listing)[1]
    assert re.search(r"Provided resources: gpu=\D*2", snakemake(tmp_path, "--verbose", corpus))


def test_cuda_without_a_gpu_stops_before_any_job(nvidia_smi, snakemake, tmp_path):
    nvidia_smi("echo No devices were found; exit 6")
    output = snakemake(tmp_path, "fig4", ok=False, compute="{device: cuda}")
    assert "Error: compute.device is cuda" in output
    assert not list(tmp_path.glob("results/test/cache/corpus-*/*"))
