import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from pipeline import UserError
from pipeline.geometry.camera import back_project
from pipeline.learning.methods import METHODS
from pipeline.workflow.jobs.training import start_trainer

ROOT = Path(__file__).parents[2]
CONFIG = yaml.safe_load((ROOT / "examples/compare.yaml").read_bytes())


@pytest.fixture
def start(plan_for, monkeypatch):
    monkeypatch.chdir(ROOT)
    plan = plan_for(**CONFIG, compute={"precision": "float32"})

    def trainer(name, options=None, **recipe):
        run = plan.runs[name]
        run = replace(
            run, recipe=run.recipe.but(**recipe), options=type(run.options)(options or {})
        )
        return start_trainer(plan, plan.run_seed(run, 0), 1)

    return trainer


@pytest.mark.parametrize("weight", [1, 2])
def test_replay_balances_the_classes_in_as_many_steps_as_fine_tuning(start, weight):
    def second_exposure(trainer):
        drawn, sample = [], trainer.task.sample
        trainer.method.memory.per_class = 1
        trainer.advance()
        trainer.task.sample = lambda item, rng: (rng and drawn.append(item)) or sample(item, rng)
        trainer.advance()
        return drawn

    replay = start("sdfnet-balanced-replay", {"weight": weight}, batch_size=4)
    drawn, (old, new) = second_exposure(replay), replay.exposures
    assert len(drawn) == len(second_exposure(start("sdfnet-vc-2.5d-single", batch_size=4)))
    assert {item for item in drawn if item.class_name in old} == {*replay.method.memory.items(old)}
    counts = Counter(item.class_name for item in drawn)
    ratio = np.mean([counts[name] for name in old]) / np.mean([counts[name] for name in new])
    assert ratio == pytest.approx(weight, rel=0.25)


def test_a_point_reads_the_pixel_that_shows_it(start):
    task = start("sdfnet-pixel-aligned").task
    from examples.pixel_aligned import read_at

    depth = task.data.read("sketch", task.data.items("chair", "train")[0], "depth", 0)
    points = torch.from_numpy(back_project(depth)[depth > 0])
    read = read_at(torch.from_numpy(depth)[None, None], points[None])
    assert read.flatten().numpy() == pytest.approx(depth[depth > 0], abs=1e-4)


def test_turned_views_stay_aligned_with_their_queries(start):
    """A point inside the object projects into its silhouette."""
    task = start("sdfnet-pixel-aligned", turns=True, queries=1024).task
    from examples.pixel_aligned import read_at

    items, rng = task.data.items("chair", "train") * 12, np.random.default_rng(0)
    samples = [task.sample(item, rng) for item in items]
    batch = {key: torch.from_numpy(np.stack([s[key] for s in samples])) for key in samples[0]}
    batch = task.prepare(batch)
    on_object = read_at((batch["input"][:, 3:] != 0).float(), batch["points"])[..., 0] > 0.1
    mirrored = read_at((batch["input"][:, 3:].flip(3) != 0).float(), batch["points"])[..., 0] > 0.1
    inside = batch["sdf"] < 0
    assert on_object[inside].float().mean() > 0.95
    assert mirrored[inside].float().mean() < 0.9


def test_the_pixel_aligned_model_learns(start):
    trainer = start("sdfnet-pixel-aligned", epochs=40)
    items = [
        item for name in trainer.exposures[0] for item in trainer.task.data.items(name, "train")
    ]

    def loss():
        ((_, batch),) = trainer.batches(items)
        return trainer.task.loss(trainer.network, batch).item()

    before = loss()
    trainer.advance()
    assert loss() < before / 2


def test_a_method_must_be_one(start):
    with pytest.raises(UserError, match=r"must be a subclass of pipeline\.FineTuning"):
        METHODS["examples.pixel_aligned:PixelAligned"]


def test_both_examples_go_through_the_workflow(study_folder, snakemake, tmp_path):
    shutil.copytree(study_folder / "results", tmp_path / "results")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    arguments = "replay", "pixels", "--configfile", "examples/compare.yaml"
    snakemake(tmp_path, *arguments)
    results = tmp_path / "results/test"
    for run, figure in zip(CONFIG["runs"], CONFIG["figures"], strict=True):
        assert f"{run},0,fscore@1," in (results / "summary.csv").read_text()
        assert run in (results / f"figures/{figure}.csv").read_text()

    with (tmp_path / "examples/replay.py").open("a") as file:
        file.write("EDITED = True\n")
    to_do = snakemake(tmp_path, "--dry-run", *arguments)
    assert "balanced-replay-seed0" in to_do
    assert "draw_pixels" not in to_do
