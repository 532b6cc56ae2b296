"""A figure through real slurmctld and slurmd. `.ci/slurm start` sets them up."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from pipeline.workflow.engine.slurm import requeue_preempted

pytestmark = pytest.mark.skipif(
    "CSHAPES_TEST_SLURM" not in os.environ,
    reason="run `.ci/slurm start` as root, and set CSHAPES_TEST_SLURM=1, to test on SLURM",
)
STUDY = """
corpus: {builtin_classes: 2}
sdfnet: {epochs: 1500}
compute: {save_every: 0.5}
"""
SITE = """
default-resources: {slurm_partition: study}
set-resources: {train: {runtime: 1 if attempt == 1 else 30}}
resources: {gpu: 1}
retries: 1
slurm-init-seconds-before-status-checks: 1
seconds-between-status-checks: 1
"""


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def wait(condition, alive=lambda: True):
    deadline = time.monotonic() + 600
    while not (found := condition()):
        assert alive()
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


def training_jobs(folder):
    """Those submitted from a folder, oldest first: the id, state, restarts, partition, GPUs."""
    fields = "JobID:|,State:|,RestartCnt:|,Partition:|,tres-per-job:|,Comment:|,WorkDir:"
    listing = slurm("squeue", "--noheader", "--states=all", "--sort=i", "--Format", fields)
    rows = [line.split("|") for line in listing.splitlines()]
    return [row[:5] for row in rows if row[5].startswith("rule_train") and row[6] == str(folder)]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "a $study"
    folder.mkdir()
    (folder / "study.yaml").write_text(STUDY)
    (folder / "site.yaml").write_text(SITE)
    return folder


@pytest.fixture
def controller(folder):
    command = [Path(sys.executable).with_name("cshapes"), "run", "fig4"]
    profiles = "--profile", "envs/slurm", "--profile", "site.yaml"
    config = "--configfile", "study.yaml", "--config", "preset=test"
    with subprocess.Popen([*command, *profiles, *config], cwd=folder) as process:
        yield process
        process.send_signal(signal.SIGINT)


def test_a_time_limit_a_cancelled_job_and_a_lost_config_change_no_score(
    folder, controller, snakemake, tmp_path
):
    wait_for = partial(wait, alive=lambda: controller.poll() is None)

    def saves():
        return set(folder.glob("results/test/cache/progress/**/[!.]*"))

    wait_for(lambda: list(folder.glob("results/test/cache/controller.json")))
    (folder / "study.yaml").rename(tmp_path / "study.yaml")
    (folder / "config.yaml").write_text("preset: [half edited")

    # With a minute to live, the job is near its limit at its first save.
    (job,) = wait_for(lambda: [j[0] for j in training_jobs(folder) if j[1:3] == ["PENDING", "1"]])
    slurm("scontrol", "update", f"JobId={job}", "TimeLimit=30")
    before = saves()
    wait_for(lambda: saves() - before)
    slurm("scancel", job)

    snakemake(tmp_path, "fig4", "--configfile", "study.yaml")
    assert controller.wait(900) == 0
    cancelled, retried = training_jobs(folder)
    assert cancelled[1:3] == ["CANCELLED", "1"]
    assert retried[1:4] == ["COMPLETED", "0", "study"]
    assert retried[4].endswith("gpu:1")
    here, there = ((f / "results/test/scores.csv").read_text() for f in (tmp_path, folder))
    assert here == there
    assert ",fscore@1," in there


def test_a_preempted_job_queues_again(monkeypatch):
    def submit(*options):
        whole_node = "--parsable", "--exclusive", "--requeue", "--output=/dev/null"
        return slurm("sbatch", *whole_node, *options).strip()

    monkeypatch.setattr("pipeline.workflow.engine.slurm.POLL", 1)
    name = f"preempted-{os.getpid()}"
    job = submit(f"--job-name={name}", "--wrap=sleep 600")
    wait(lambda: "JobState=RUNNING" in slurm("scontrol", "show", "job", job))
    submit("--partition=urgent", "--wrap=true")
    wait(lambda: "JobState=PREEMPTED" in slurm("scontrol", "show", "job", job))
    requeue_preempted(name)
    wait(lambda: "Restarts=1" in slurm("scontrol", "show", "job", job))
    slurm("scancel", job)
