"""`cshapes plan`, against Snakemake's dry run and against what real jobs do and write."""

import json
import re
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import pytest
import torch
import yaml

from pipeline.commands.plan.disk import CheckpointSizes
from pipeline.commands.plan.forecast import forecast
from pipeline.commands.plan.speeds import as_if_trained
from pipeline.commands.plan.summary import summarise
from pipeline.corpus.taxonomy import NAMES
from pipeline.errors import UserError
from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS
from pipeline.learning.trainer import Trainer
from pipeline.settings.load import load_settings
from pipeline.store.atomic import write_text
from pipeline.store.checkpoints import load_checkpoint
from pipeline.store.timings import FOLDER, Timing
from pipeline.units import as_size, as_time
from pipeline.workflow.estimates.work import Workload
from pipeline.workflow.jobs.data import open_data
from pipeline.workflow.jobs.pictures import build_image_set
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan

SDFNET = "sdfnet-vc-2.5d-single"
PILOT = Path(__file__).parents[2] / "studies" / "pilot.yaml"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shapenet(tmp_path):
    """All 55 classes, each with an empty model to train on and one to test on."""
    for synset in NAMES.keys() - {"02834778", "02858304"}:  # only v1 has these
        for split in ("train", "test"):
            write_text(tmp_path / "shapenet" / synset / split / f"{split}{synset}.obj", "")
    return {"preset": "paper", "meshes": tmp_path / "shapenet"}


def listing(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def tensor_bytes(value):
    """Without Adam's step counts."""
    if isinstance(value, dict):
        return sum(tensor_bytes(part) for key, part in value.items() if key != "step")
    return value.nbytes if isinstance(value, torch.Tensor) else 0


def test_jobs_are_those_of_the_dry_run_of_a_half_built_study(boxes, snakemake):
    changes = {"seeds": 2, "sdfnet": {"exposures_per_job": 1, "epochs": 1}}
    plan, targets = boxes.plan(**changes), ["fig3a", "fig14", "report"]
    boxes.job("train", plan, plan.run_seed(plan.runs[SDFNET], 0), 1)
    (plan.root / plan.datasets.files(["sdf"])[-1]).unlink()
    jobs = Counter(e.job.rule for e in forecast(targets, boxes.config | changes, ()).values())

    Path("study.json").write_text(json.dumps(boxes.config | changes, default=str))
    output = snakemake(Path.cwd(), *targets, "--dry-run", "--configfile", "study.json")
    rows = {rule: int(count) for rule, count in re.findall(r"(?m)^(\w+) +(\d+)$", output)}
    assert rows == {**jobs, "total": jobs.total()}
    assert jobs["sdf_samples"] == 1 and "sketch_views" not in jobs


def test_measuring_times_every_costly_job_and_writes_nothing(boxes):
    plan = boxes.plan()
    shards = [plan.root / shard for shard in plan.datasets.files(["sdf"])]
    size = sum(shard.stat().st_size for shard in shards)
    for shard in shards:
        shard.unlink()
    config = boxes.config | {"shared_dataset": boxes.folder / "shared", "sdfnet": {"steps": 24}}
    before = listing(boxes.folder)
    estimates = forecast(["fig4"], config)
    assert listing(boxes.folder) == before

    timed = {e.job.rule: e.source for e in estimates.values() if e.work.subject}
    network = "measured (CPU, 1 thread)"
    assert timed == {"sdf_samples": "measured (CPU)", "train": network, "evaluate": network}
    foreseen = sum(e.bytes for e in estimates.values() if e.job.kind == "shard")
    assert foreseen == pytest.approx(size, rel=0.2)
    assert "Training: 24 steps on 48 samples." in summarise(estimates, load_settings(config))


def test_recorded_times_are_scaled_to_like_jobs(boxes):
    boxes.add("tiles", "train", "more1", 0.7)
    boxes.add("tiles", "train", "more2", 0.8)
    changes = {"sdfnet": {"exposures_per_job": 1, "epochs": 10**6}}
    plan = boxes.plan(**changes)
    run_seed = plan.run_seed(plan.runs[SDFNET], 0)
    for last, seconds, resumed in ((1, 1e5, False), (2, 1, True)):
        timing = Timing("train", run_seed.checkpoint(last), 1, "node", seconds, 0, 0, resumed)
        write_text(plan.root / FOLDER / f"{last}.json", json.dumps(asdict(timing)))
    estimates = forecast(["fig4"], boxes.config | changes, measure=())
    training = [e for e in estimates.values() if e.job.rule == "train"]
    assert sorted(e.seconds for e in training) == pytest.approx([1e5, 2e5], rel=0.01)
    text = summarise(estimates, plan.study.settings)
    assert re.search(r"(?m)^train +2 +3.5 days .* recorded \(cpu\)$", text)
    assert re.search(r"(?m)^evaluate +2 +[\d.]+ \w+ .* typical$", text)


@pytest.mark.parametrize(
    "recipe", [{"epochs": 3}, {"steps": 7}, {"epochs": 1, "min_steps": 5}], ids=str
)
def test_counted_steps_are_those_of_plain_replay(boxes, recipe):
    plan = boxes.plan(classifier=recipe)
    run_seed = plan.run_seed(plan.runs["classifier-scratch-2-per-class"], 0)
    output = run_seed.checkpoint(2)
    counted = Workload(plan).of("train", output).amounts["steps"]
    build_image_set(plan, run_seed.image_set, 1)
    boxes.job("train", plan, run_seed, 2)
    assert counted == load_checkpoint(plan.root / output)["steps"]


@pytest.mark.parametrize(
    ("optimiser", "scored", "kept"),
    [
        ("adam", "last", "whole"),
        ("muon", "best", "weights"),
        ("sgd", "last", "whole"),
        ("adam", "best", "scored"),
    ],
)
def test_checkpoint_sizes_are_exact(boxes, optimiser, scored, kept):
    recipe = {"optimiser": optimiser, "scored": scored, "epochs": 1}
    plan = boxes.plan(sdfnet=recipe, compute={"checkpoints": kept})
    run_seed = plan.run_seed(plan.runs[SDFNET], 0)
    foreseen = CheckpointSizes().of(run_seed, range(3))
    boxes.job("train", plan, run_seed, 2)
    files = (plan.root / run_seed.folder).glob("*.pt")
    assert foreseen == sum(tensor_bytes(load_checkpoint(file)) for file in files)


@pytest.mark.parametrize("model", ["sdfnet", "occnet", "pixelsdf"])
def test_scoring_is_timed_on_a_mesh_like_the_object(boxes, model):
    plan = boxes.plan(scoring={"thresholds": [10]})
    run_seed = plan.run_seed(plan.runs[f"{model}-vc-2.5d-single"], 0)
    run, data = run_seed.run, open_data(plan, run_seed)
    task = TASKS[run.task](run, data, run_seed.classes, run_seed.scoring)
    trainer = Trainer(task, (), 0, Hardware())
    ((items, batch),) = trainer.batches(task.data.items("tiles", "test"))
    with torch.inference_mode(), as_if_trained(trainer, items[0], batch):
        assert task.score(trainer.network, batch, items, False).values["fscore@10"] > 0.8


def test_the_papers_checkpoints_stay_under_100_gb(shapenet):
    def gigabytes(**compute):
        plan = Plan(Study.scan(shapenet | {"compute": compute}))
        assert len(plan.study.corpus.classes) == 55
        papers = (run for run in plan.runs.values() if not run.name.startswith("pixelsdf"))
        sizes, run_seeds = CheckpointSizes(), plan.run_seeds(papers)
        return (
            sum(sizes.of(r, part) for r in run_seeds for part in r.exposure_ranges.values()) / 1e9
        )

    whole = gigabytes(checkpoints="whole")
    assert gigabytes(checkpoints="scored") < 100
    assert whole / 3 < gigabytes(checkpoints="weights") < 0.7 * whole


def test_the_pilot_can_be_planned_and_builds_the_papers_dataset(shapenet):
    config = yaml.safe_load(PILOT.read_bytes()) | shapenet
    pilot, paper = (Plan(Study.scan(settings)) for settings in (config, shapenet))
    assert pilot.datasets.members == paper.datasets.members
    assert pilot.study.figures.keys() == paper.study.figures.keys()
    assert pilot.root != paper.root and pilot.study.settings.shared_dataset
    estimates = forecast(["fig4"], config, measure=())
    assert (
        sum(e.work.amounts["trained"] for e in estimates.values())
        == 55 * config["sdfnet"]["epochs"]
    )


def test_amounts():
    assert [as_time(s) for s in (0.5, 90, 36_000, 1e6)] == ["0.5 s", "1.5 min", "10 h", "12 days"]
    assert [as_size(n) for n in (0, 1.26e9, 4.106e11)] == ["0 kB", "1.3 GB", "411 GB"]


def test_a_misspelt_target_and_too_few_classes_are_named(boxes):
    with pytest.raises(UserError, match="nearest valid one is 'dataset'"):
        forecast(["datset"], boxes.config)
    with pytest.raises(UserError, match=r"^fig5 needs more classes"):
        forecast(["fig5"], boxes.config)
