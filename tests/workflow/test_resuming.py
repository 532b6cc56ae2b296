"""A job that is cut short, and run again."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from pipeline.learning.optimisers import Optimisation
from pipeline.store.checkpoints import load_checkpoint
from pipeline.store.progress import progress_folder, saved_since
from pipeline.store.scores import read_scores
from pipeline.store.shards import read_reasons, read_row
from pipeline.workflow.jobs import shards
from pipeline.workflow.jobs.pictures import build_image_set
from pipeline.workflow.jobs.rows import Rows

SDFNET = "sdfnet-vc-2.5d-single"
ALWAYS = {"save_every": 1e-9}


def failing_every(period, function, done):
    """`function`, interrupted at every `period`th call. The others are listed in `done`."""
    calls = itertools.count(1)

    def call(*arguments):
        if next(calls) % period == 0:
            raise KeyboardInterrupt
        done.append(arguments)
        return function(*arguments)

    return call


def until_done(job, *arguments):
    for attempt in range(1, 50):
        try:
            job(*arguments)
            return attempt
        except KeyboardInterrupt:
            continue
    raise AssertionError("the job makes no progress")


@pytest.mark.parametrize(
    ("run", "recipe"),
    [
        (SDFNET, {"sdfnet": {"epochs": 8, "optimiser": "muon", "scored": "best"}}),
        ("classifier-single-e2eil-4", {"classifier": {"optimiser": "sgd"}}),
        ("classifier-repeated-gdumb-8", {}),
    ],
)
def test_training_loses_no_step_and_changes_no_number(boxes, monkeypatch, run, recipe):
    plan = boxes.plan(compute=ALWAYS, **recipe)
    build_image_set(plan, plan.datasets.image_sets["images"], 1)
    run_seed = plan.run_seed(plan.runs[run], 0)
    (last,) = run_seed.exposure_ranges

    def outcome():
        attempts = until_done(boxes.job, "train", plan, run_seed, last)
        if run_seed.run.keeps_checkpoints:
            boxes.job("evaluate", plan, run_seed, last)
        checkpoint = load_checkpoint(plan.root / run_seed.checkpoint(last))
        _, results = read_scores(plan.root / run_seed.scores(last))
        scores = [{name: row.tobytes() for name, row in r.values.items()} for r in results]
        shutil.rmtree(plan.root / run_seed.folder)
        return attempts, checkpoint, scores

    _, unbroken, scores = outcome()
    steps = []
    monkeypatch.setattr(Optimisation, "step", failing_every(4, Optimisation.step, steps))
    attempts, resumed, resumed_scores = outcome()

    assert attempts > 2
    assert len(steps) == unbroken["steps"] == resumed["steps"]
    for key in ("network", "best"):
        torch.testing.assert_close(resumed[key], unbroken[key], rtol=0, atol=0)
    assert resumed["memory"] == unbroken["memory"]
    assert resumed_scores == scores
    assert not list((plan.root / "cache/progress").iterdir())


def test_a_shard_builds_each_object_once(boxes, monkeypatch):
    plan, built = boxes.plan(), []
    (shard,) = plan.datasets.files(["sdf"], ["bars"])
    unbroken = (plan.root / shard).replace(boxes.folder / "unbroken.h5")
    monkeypatch.setattr(Rows, "make", failing_every(4, Rows.make, built))
    start = time.time() - 1
    assert not saved_since(plan.root, shard, start)
    with pytest.raises(KeyboardInterrupt):
        shards.build_shard(plan, shard, 1, stage="sdf")
    assert saved_since(plan.root, shard, start)
    assert not saved_since(plan.root, shard, time.time() + 1)
    shards.build_shard(plan, shard, 1, stage="sdf")

    assert [call[1].id for call in built] == list(read_reasons(unbroken))
    for row in range(4):
        np.testing.assert_equal(read_row(plan.root / shard, row), read_row(unbroken, row))
    assert not progress_folder(plan.root, shard).exists()


def test_tensorboard_reads_losses_and_scores(boxes):
    plan = boxes.plan()
    run_seed = plan.run_seed(plan.runs[SDFNET], 0)
    boxes.job("train", plan, run_seed, 2)
    boxes.job("evaluate", plan, run_seed, 2)
    curves = EventAccumulator(str(plan.root / "logs/tensorboard" / run_seed.name)).Reload()
    assert [event.step for event in curves.Tensors("loss/train")] == [12, 24]
    final = np.mean(read_scores(plan.root / run_seed.scores(2))[1][-1].values["fscore@20"])
    plotted = curves.Tensors("score/fscore@20")[-1]
    assert (plotted.step, plotted.tensor_proto.float_val[0]) == (2, pytest.approx(final))


def test_kills_and_a_failed_write_end_in_the_unbroken_runs_scores(boxes, snakemake):
    config = {
        "meshes": "meshes",
        "sdfnet": "{epochs: 150}",
        "compute": "{save_every: 0.05}",
        "results": "results",
    }
    shutil.copytree(boxes.folder / "results", boxes.folder / "unbroken")
    snakemake(boxes.folder, "fig4", **config | {"results": "unbroken"})
    command = [Path(sys.executable).with_name("cshapes"), "run", "--cores", "1", "fig4"]
    command += ["--config", "preset=test", *map("=".join, config.items())]
    results = boxes.folder / "results"

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    failed = subprocess.run(command, cwd=boxes.folder, preexec_fn=no_room, capture_output=True)
    assert failed.returncode and b"File too large" in failed.stderr

    # The second leaves its job running, as the controller of a cluster would.
    for kill in (os.killpg, os.kill):
        before = set(results.glob("cache/progress/*/fits/fit*"))
        times = {path.stat().st_mtime for path in before}
        run = subprocess.Popen(command, cwd=boxes.folder, start_new_session=True)
        while not _save_times(results) - times:
            assert run.poll() is None
            time.sleep(0.02)
        kill(run.pid, signal.SIGKILL)
        run.wait()
    snakemake(boxes.folder, "fig4", **config)
    assert (results / "scores.csv").read_text() == (
        boxes.folder / "unbroken/scores.csv"
    ).read_text()


def _save_times(results):
    try:
        return {path.stat().st_mtime for path in results.glob("cache/progress/*/fits/fit*")}
    except FileNotFoundError:
        return set()
