"""Studies on a real cluster of two nodes, with accounting. `.ci/slurm start` sets them up."""

import os
import re
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from pipeline.errors import UserError
from pipeline.workflow.engine.submission import check_requests

pytestmark = pytest.mark.skipif(
    "CSHAPES_TEST_SLURM" not in os.environ,
    reason="run `.ci/slurm start` as root, and set CSHAPES_TEST_SLURM=1, to test on SLURM",
)
STUDY = """
corpus: {builtin_classes: 2}
compute: {save_every: 0.5}
runs: {mine: {like: sdfnet-vc-points-single, method: "my_method:Mine"}}
pointnet: {epochs: 1500}
figures: {own: {curves: {Mine: mine}}}
"""
PLUGIN = """
import os

from pipeline import FineTuning


class Mine(FineTuning):
    def learn(self, exposure):
        print("Taught on", os.environ.get("SLURMD_NODENAME"), flush=True)
        super().learn(exposure)
"""
SITE = """
default-resources: {slurm_account: lab, slurm_partition: study}
set-resources: {train: {slurm_partition: gpu, runtime: 1 if attempt == 1 else 30}}
retries: 1
slurm-init-seconds-before-status-checks: 1
seconds-between-status-checks: 1
"""
RUN = (
    *(Path(sys.executable).with_name("cshapes"), "run", "own"),
    *("--profile", "envs/slurm", "--profile", "site.yaml"),
    *("--configfile", "study.yaml", "--config", "preset=test"),
)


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
    for name, text in {"study.yaml": STUDY, "site.yaml": SITE, "my_method.py": PLUGIN}.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def controller(folder):
    with subprocess.Popen(RUN, cwd=folder) as process:
        yield process
        process.send_signal(signal.SIGINT)


def failure(folder, *arguments):
    done = subprocess.run([*RUN, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode
    return done.stdout + done.stderr


def test_a_plugins_run_outlasts_a_time_limit_preemption_cancelling_and_a_lost_config(
    folder, controller, snakemake, tmp_path
):
    wait_for = partial(wait, alive=lambda: controller.poll() is None)

    def saves():
        return {path.stat().st_mtime for path in folder.glob("results/test/cache/progress/**/")}

    def after_a_save():
        before = saves()
        wait_for(lambda: saves() - before)

    def requeued(times):
        return wait_for(
            lambda: [j[0] for j in training_jobs(folder) if j[1:3] == ["PENDING", times]]
        )

    wait_for(lambda: list(folder.glob("results/test/cache/studies/*.json")))
    (folder / "study.yaml").rename(tmp_path / "study.yaml")
    (folder / "config.yaml").write_text("preset: [half edited")
    (tmp_path / "my_method.py").write_text(PLUGIN)

    # With a minute to live, the job is near its limit at its first save.
    (job,) = requeued("1")
    slurm("scontrol", "update", f"JobId={job}", "TimeLimit=30", "StartTime=now")
    after_a_save()
    urgent = "--partition=urgent", "--nodelist=gpu-node", "--exclusive", "--output=/dev/null"
    slurm("sbatch", *urgent, "--wrap=true")
    assert requeued("2") == [job]
    slurm("scancel", job)

    snakemake(tmp_path, "own", "--configfile", "study.yaml")
    assert controller.wait(900) == 0
    cancelled, retried = training_jobs(folder)
    assert cancelled[1:3] == ["CANCELLED", "2"]
    assert retried[1:4] == ["COMPLETED", "0", "gpu"]
    here, there = ((f / "results/test/scores.csv").read_text() for f in (tmp_path, folder))
    assert here == there
    assert ",fscore@1," in there

    (log,) = folder.glob("results/test/logs/train/*.log")
    assert "Taught on gpu-node" in log.read_text()
    assert "Going on from step" in log.read_text()
    charged = slurm("sacct", "--allocations", "--parsable2", "-o", "Account,NodeList,WorkDir")
    assert {f"lab|{node}-node|{folder}" for node in ("cpu", "gpu")} <= set(charged.splitlines())


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("account: lab", "account: nobody", "--account=nobody .*: Invalid account"),
        ("partition: gpu", "partition: gone", "jobs of train, .*: Invalid partition"),
    ],
)
def test_a_wrong_account_or_partition_stops_the_study_before_any_job(folder, right, wrong, message):
    (folder / "site.yaml").write_text(SITE.replace(right, wrong))
    assert re.search(f"Error: SLURM will not run .*{message}", failure(folder))
    assert not list(folder.glob("results/test/cache/corpus-*/*"))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"slurm_partition": "study", "gpu": 1}, "node configuration is not available"),
        ({"slurm_partition": "gpu", "gpu": 1, "gpu_model": "a100"}, "node configuration"),
        ({"slurm_partition": "study", "runtime": 601}, "allows at most 10:00:00"),
    ],
)
def test_a_request_that_no_node_can_meet_is_refused(request_, message):
    with pytest.raises(UserError, match=message):
        check_requests({"train": request_})


def test_nodes_that_are_down_are_waited_for_and_no_job_is_left_behind():
    slurm("scontrol", "update", "NodeName=gpu-node", "State=DRAIN", "Reason=test")
    try:
        check_requests({"train": {"slurm_partition": "gpu", "gpu": 1, "runtime": 9999}})
    finally:
        slurm("scontrol", "update", "NodeName=gpu-node", "State=RESUME")
    assert not slurm("squeue", "--noheader", "--name=cshapes-check")


def test_doctor_finds_that_the_nodes_pretended_gpu_cannot_be_used(folder):
    site = SITE.replace("{train:", "{evaluate: {gpu: 0}, train:") + "resources: {gpu: 1}"
    (folder / "site.yaml").write_text(site)
    done = subprocess.run([RUN[0], "doctor", *RUN[2:]], cwd=folder, capture_output=True, text=True)
    assert done.returncode
    assert re.search(r"ok +SLURM +It takes the jobs of .*train", done.stdout)
    assert re.search(r"FAIL +GPU +On a compute node: .*GPU.*\n.*--partition=gpu", done.stdout)
