"""What a change redoes, sharing a dataset, and cleaning up."""

import shutil

import pytest
import torch

from pipeline.commands.clean import clean
from pipeline.errors import UserError
from pipeline.learning.course import Course
from pipeline.store.checkpoints import load_checkpoint
from pipeline.store.lease import Lease
from pipeline.workflow.engine.sharing import link_shared_shards
from pipeline.workflow.jobs import shards
from pipeline.workflow.jobs.training import evaluate, train
from pipeline.workflow.plan.cleaning import unused


def trained(plan):
    run_seed = plan.run_seed(plan.runs["sdfnet-vc-2.5d-single"], 0)
    for last in run_seed.exposure_ranges:
        if not (plan.root / run_seed.checkpoint(last)).exists():
            train(plan, run_seed.checkpoint(last), 1)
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
    trained(boxes.plan())
    boxes.add(*mesh, height=0.9)
    built = recorded(monkeypatch, shards, "build_object", lambda *a: (a[2], a[3].id))
    exposures = recorded(monkeypatch, Course, "advance", lambda course: course.number + 1)
    plan = boxes.built()
    _, weights = trained(plan)
    assert built == [("sketch", mesh[2]), ("sdf", mesh[2])]
    assert exposures == retrained

    shutil.rmtree(plan.root / "cache/runs")
    torch.testing.assert_close(trained(plan)[1], weights, rtol=0, atol=0)


def test_checkpoints_without_the_optimiser_are_scored_and_never_trained_on(boxes):
    plan = boxes.plan(compute={"checkpoints": "weights"}, sdfnet={"exposures_per_job": 1})
    run_seed, weights = trained(plan)
    first, last = (plan.root / run_seed.checkpoint(number) for number in (1, 2))
    assert first.stat().st_size < 0.45 * last.stat().st_size
    evaluate(plan, run_seed.scores(1), 1)
    last.unlink()
    torch.testing.assert_close(trained(plan)[1], weights, rtol=0, atol=0)


def test_two_studies_build_each_shard_once(boxes, monkeypatch):
    shared = {"shared_dataset": boxes.folder / "results"}
    borrower = boxes.plan(results=boxes.folder / "second", **shared)
    link_shared_shards(borrower)
    built = recorded(monkeypatch, shards, "build_object", lambda *a: (a[2], a[3].id))
    torch.testing.assert_close(trained(borrower)[1], trained(boxes.plan())[1], rtol=0, atol=0)

    boxes.add("bars", "train", "new", 0.9)
    boxes.built(results=boxes.folder / "third", **shared)
    owner = boxes.built()
    assert built == [("sketch", "new"), ("sdf", "new")]

    # The second study has not run since, and still reads the shards from before the new mesh.
    def unused_shards():
        return [path for path in unused(owner) if path.name.startswith("bars-")]

    assert not unused_shards()
    shutil.rmtree(borrower.root)
    assert len(unused_shards()) == 2


def test_clean_deletes_only_what_other_settings_made(boxes, monkeypatch, capsys):
    monkeypatch.chdir(boxes.folder)
    config = {"preset": "test", "meshes": "meshes", "results": "results"}
    words, boxes.config = list(map("=".join, config.items())), config
    plan = boxes.plan()
    run_seed, _ = trained(plan)
    evaluate(plan, run_seed.scores(1), 1)
    (plan.root / "cache/my notes.txt").touch()
    with pytest.raises(UserError, match=r"No run in .* has had these settings"):
        clean(words, delete=True)
    plan.study.freeze()
    kept = {path for path in plan.root.glob("cache/**/*") if path.is_file()}

    trained(boxes.plan(sdfnet={"learning_rate": 0.1}))
    other = boxes.plan(scoring={"thresholds": [3]})
    evaluate(other, trained(other)[0].scores(1), 1)
    (plan.root / run_seed.folder / ".0123abcd.exposure-2.pt").touch()
    everything = set(plan.root.glob("cache/**/*"))
    clean(words)
    assert len(capsys.readouterr().out.splitlines()) == 3 + 1
    assert set(plan.root.glob("cache/**/*")) == everything

    clean(words, delete=True)
    assert {path for path in plan.root.glob("cache/**/*") if path.is_file()} == kept
    Lease(plan.root).take()
    with pytest.raises(UserError, match="in use"):
        clean(words, delete=True)


def test_a_whole_study_uses_all_of_its_cache(plan_for):
    assert {path.parent.name for path in unused(plan_for())} <= {"studies"}
