"""What the engine needs of Snakemake beyond its documentation. Run these after raising its pin."""

import json
import os
import subprocess
import sys

import pytest

from pipeline.workflow.engine import PACKAGE
from pipeline.workflow.engine.dry_run import dry_run
from pipeline.workflow.engine.submission import options

SNAKEFILE = """
import json, threading, time
from pipeline.workflow.engine import launch

def note(**facts):
    with open("facts.jsonl", "a") as file:
        print(json.dumps(facts), file=file)

launch.visible_gpus = lambda: ["0", "1"]
launch.slurm.requeue_preempted = lambda name: note(watched=name)
launch.check_requests = lambda requests: note(requests=requests)
launcher = launch.Launcher(workflow, "auto")
note(prefix=launcher.shell_prefix, is_job=workflow.remote_exec)

onstart:
    launcher.prepare(list(workflow.dag.needrun_jobs()))

rule all:
    input: "made"
    run:
        note(timers=sum(isinstance(t, threading.Timer) for t in threading.enumerate()))

rule make:
    output: "made"
    resources: gpu=lambda wildcards: int(launcher.uses_gpus()), mem_mb=10, runtime=1
    shell: "echo {resources.gpu} > made"
"""
SBATCH = 'echo "$@" > sbatch.txt; cat > script.sh; echo "a fake refuses" >&2; exit 1'


@pytest.fixture
def run(tmp_path):
    """Runs that Snakefile with fake SLURM commands, and gives its output and its notes."""
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    fakes = dict.fromkeys(["scontrol", "sacct", "sinfo", "squeue"], "") | {"sbatch": SBATCH}
    for name, script in fakes.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    def run(*arguments):
        environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        command = sys.executable, "-m", "snakemake", *arguments
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert (tmp_path / "facts.jsonl").exists(), done.stderr
        facts = {}
        for line in (tmp_path / "facts.jsonl").read_text().splitlines():
            facts = json.loads(line) | facts
        return done.stdout + done.stderr, facts

    return run


def test_a_local_run_counts_gpus_and_keeps_no_timers(run, tmp_path):
    """Needs nodes, global_resources, register_resource, local_exec and the job_rate_limiter."""
    output, facts = run("--cores", "1", "--force-use-threads")
    assert "Provided resources: gpu=" in output
    assert (tmp_path / "made").read_text() == "1\n"
    assert facts["timers"] == 0
    assert "CONDA" not in facts["prefix"] and not facts["is_job"]


def test_a_cluster_job_is_named_and_asks_as_we_expect_and_reads_no_config(run, tmp_path):
    """Needs the executor's run_uuid and settings, the jobs' resources, and config_settings."""
    (tmp_path / "mine.yaml").write_text("a: 1")
    slurm = "--executor=slurm", "--jobs=1", "--slurm-pass-command-as-script"
    resources = "--resources", "gpu=3", "--default-resources", "slurm_partition=big"
    output, facts = run(*slurm, *resources, "--configfile", "mine.yaml", "--config", "seeds=2")
    assert "a fake refuses" in output
    submitted = (tmp_path / "sbatch.txt").read_text()
    assert f"--job-name {facts['watched']} " in submitted
    assert all(word in submitted for word in ("-p big", "-t 1", "--mem 10", "--gpus=1"))
    assert options(facts["requests"]["make"]) == [
        "--partition=big",
        "--time=1",
        "--mem=10",
        "--gpus=1",
    ]
    assert "--config" not in (tmp_path / "script.sh").read_text()


def test_a_job_knows_that_it_runs_on_a_cluster(run):
    """Needs remote_exec, under the mode that executors pass."""
    assert run("--cores", "1", "--mode", "remote", "--list-rules")[1]["is_job"]


def test_under_conda_a_job_sees_this_package_and_no_other(run, tmp_path):
    """Needs deployment_settings."""
    prefix = run("--cores", "1", "--sdm", "conda", "--list-rules")[1]["prefix"]
    (folder,) = tmp_path.glob(".snakemake/package-*")
    assert f"PYTHONPATH={folder} python" in prefix
    assert [(link.name, link.resolve()) for link in folder.iterdir()] == [("pipeline", PACKAGE)]


def test_the_dry_run_gives_jobs_their_order_and_a_profiles_resources(tmp_path, monkeypatch):
    """Needs the API's workflow with its globals, local rules and DAG, and cli.parse_args."""
    monkeypatch.chdir(tmp_path)
    site = "{resources: {gpu: 2}, default-resources: {slurm_account: lab}, "
    (tmp_path / "site.yaml").write_text(site + "set-resources: {train: {slurm_partition: big}}}")
    _, jobs = dry_run(["fig4"], {"preset": "test"}, tmp_path / "mirror", ["site.yaml"])
    first = {job.rule: job for job in jobs.values()}
    assert [jobs[id].kind for id in first["sdf_samples"].after] == ["corpus"]
    remote = [job for job in first.values() if job.kind and not job.is_local]
    asked = {job.rule: set(options(job.resources)) for job in remote}
    assert asked.keys() == {"sketch_views", "sdf_samples", "train", "evaluate"}
    assert {"--account=lab", "--partition=big", "--gpus=1"} < asked["train"]
