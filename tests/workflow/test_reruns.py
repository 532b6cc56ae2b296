"""What a change redoes, sharing a dataset, and cleaning up."""

import shutil

import pytest
import torch

from pipeline.errors import UserError
from pipeline.learning.trainer import Trainer
from pipeline.store.checkpoints import load_checkpoint
from pipeline.workflow.engine.sharing import link_shared_shards
from pipeline.workflow.jobs.rows import Rows
from pipeline.workflow.jobs.runner import run_job
from pipeline.workflow.plan.cleaning import unused


def trained(boxes, plan):
    run_seed = plan.run_seed(plan.runs["sdfnet-vc-2.5d-single"], 0)
    for last in run_seed.exposure_ranges:
        if not (plan.root / run_seed.checkpoint(last)).exists():
            boxes.job("train", plan, run_seed, last)
    return run_seed, load_checkpoint(plan.root / run_seed.checkpoint(last))["network"]


def recorded(monkeypatch, owner, name, describe):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a: calls.append(describe(*a)) or function(*a))
    return calls


@pytest.mark.parametrize(
    ("mesh", "retrained"),
    [
        (("tiles", "train", "new"), [2]),
        (("bars", "train", "bars0"), [1, 2]),
        (("bars", "test", "new"), []),
    ],
)
def test_a_new_or_edited_mesh_redoes_itself_and_the_exposures_from_its_own(
    boxes, monkeypatch, mesh, retrained
):
    trained(boxes, boxes.plan())
    boxes.add(*mesh, height=0.9)
    built = recorded(monkeypatch, Rows, "make", lambda rows, found, _: (rows.stage, found.id))
    exposures = recorded(monkeypatch, Trainer, "advance", lambda trainer: trainer.number + 1)
    plan = boxes.built()
    _, weights = trained(boxes, plan)
    assert built == [("sketch", mesh[2]), ("sdf", mesh[2])]
    assert exposures == retrained

    shutil.rmtree(plan.root / "cache/runs")
    torch.testing.assert_close(trained(boxes, plan)[1], weights, rtol=0, atol=0)


def test_a_mesh_that_changes_under_a_job_is_not_stored_under_its_old_name(boxes):
    boxes.add("bars", "train", "new", 0.9)
    plan = boxes.plan()
    (shard,) = plan.datasets.files(["sketch"], ["bars"])
    boxes.add("bars", "train", "new", 0.8)
    with pytest.raises(UserError, match=r"new\.obj has changed since the workflow started"):
        run_job(plan, "shard", shard, 1, stage="sketch")
    assert not (plan.root / shard).exists()


def test_checkpoints_without_the_optimiser_are_scored_and_never_trained_on(boxes):
    plan = boxes.plan(compute={"checkpoints": "weights"}, sdfnet={"exposures_per_job": 1})
    run_seed, weights = trained(boxes, plan)
    first, last = (plan.root / run_seed.checkpoint(number) for number in (1, 2))
    assert first.stat().st_size < 0.45 * last.stat().st_size
    boxes.job("evaluate", plan, run_seed, 1)
    last.unlink()
    torch.testing.assert_close(trained(boxes, plan)[1], weights, rtol=0, atol=0)


def test_two_studies_build_each_shard_once(boxes, monkeypatch):
    shared = {"shared_dataset": boxes.folder / "results"}
    borrower = boxes.plan(results=boxes.folder / "second", **shared)
    link_shared_shards(borrower)
    built = recorded(monkeypatch, Rows, "make", lambda rows, found, _: (rows.stage, found.id))
    torch.testing.assert_close(
        trained(boxes, borrower)[1], trained(boxes, boxes.plan())[1], rtol=0, atol=0
    )

    boxes.add("bars", "train", "new", 0.9)
    boxes.built(results=boxes.folder / "third", **shared)
    owner = boxes.built()
    assert built == [("sketch", "new"), ("sdf", "new")]

    # The second study has not run since, and still reads the shards from before the new mesh.
    def unused_shards():
        return [path for path in unused(owner).ours if path.match("bars-*.h5")]

    assert not unused_shards()
    shutil.rmtree(borrower.root)
    assert len(unused_shards()) == 2


def test_a_whole_study_uses_all_of_its_cache(plan_for):
    ours, others = unused(plan_for())
    assert {path.parent.name for path in ours} <= {"studies"}
    assert not others
