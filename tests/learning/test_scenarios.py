"""Every kind of schedule, from a config through the jobs to summary.csv."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from pipeline.experiments.domains import split_version
from pipeline.learning.domains import choose_view
from pipeline.store.objects import Item
from pipeline.workflow.jobs.runner import run_job
from pipeline.workflow.jobs.training import start_task, start_trainer
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan

SDFNET, RGB = "sdfnet-vc-2.5d-single", "sdfnet-vc-rgb-single"
FADING = '''
import numpy as np
from pipeline import Classification, FineTuning, ViewField
from pipeline.learning.tasks.base import BatchScores

def group(item):
    return item.id.partition(":")[0] if ":" in item.id else item.class_name

class Fading(FineTuning):
    """Each exposure halves what is known of a class or domain, and adds 1 if it holds any."""

    def learn(self, exposure):
        self.carried = {name: known / 2 for name, known in self.carried.items()}
        for name in set(map(group, exposure.items)):
            self.carried[name] = self.carried.get(name, 0) + 1

    def predictor(self):
        return lambda item: self.carried.get(group(item), 0) + self.learner.number / 10

class Asking:
    scores_future_classes = True

    def score(self, predictor, batch, items, final):
        return BatchScores({"empty": -np.array([predictor(item) for item in items])})

class Shapes(Asking, ViewField): ...
class Images(Asking, Classification): ...
'''
# A score is what is known, plus a tenth for each exposure so far. Below are the scores after
# exposure 1, 2 and 3, and then final, BWT, FWT, average and forgetting.
BY_HAND = {
    # car 1.1 0.7 1.55, chair and table 0.1 1.2 0.8
    "[car, [chair, table], car]": [1.05, -0.35 / 3, 0.1, (1.1 + 3.1 / 3 + 1.05) / 3, 0.35 / 3],
    # two classes 1.1 0.7 0.55, one 0.1 1.2 0.8, one 0.1 0.2 1.3
    "{sizes: [2, 1, 1]}": [0.8, -0.5, 0.15, (1.1 + 2.6 / 3 + 0.8) / 3, 0.5],
    # car 1.1 1.7 1.05, chair 1.1 1.7 2.05, table 0.1 1.2 1.8; their turns end at 1, 2 and 3
    "{stream: 0.5, classes: [car, chair, table]}": [4.9 / 3, 0.15, 0.1, 12.8 / 9, 0.15],
    # clean 1.1 0.7 1.55, noisy 0.1 1.2 0.8
    "{domains: [clean, {noise: 0.1}, clean]}": [1.175, 0.025, 0.1, 1.075, -0.025],
    # car 1.1 0.7 0.55, chair 1.1 1.7 1.05, table 0.1 1.2 1.8, airplane 0.1 0.2 1.3
    "order.npz": [1.175, 0.0, 0.15, (1.1 + 1.2 + 1.175) / 3, (0.55 + 0.65 - 0.6) / 3],
}


@pytest.fixture
def plan(dataset_plan, tmp_path, monkeypatch):
    """The plan of one run, `a`, on a copy of the test preset's dataset."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "fading", raising=False)
    shutil.copytree(dataset_plan.root, "results/test")

    def made(run):
        return Plan(Study.scan({"preset": "test", "runs": {"a": yaml.safe_load(f"{{{run}}}")}}))

    return made


@pytest.mark.parametrize("schedule", BY_HAND)
@pytest.mark.parametrize("like", [SDFNET, "classifier-single-fine-tuning"])
def test_the_summary_is_that_of_a_matrix_worked_by_hand(plan, like, schedule):
    Path("fading.py").write_text(FADING)
    rows = [["02958343", "03001627"], ["03001627", "04379243"], ["04379243", "02691156"]]
    np.savez("order.npz", all_classes=rows)
    made = plan(
        f"like: {like}, schedule: {schedule}, method: 'fading:Fading', "
        f"model: 'fading:{'Shapes' if like == SDFNET else 'Images'}', "
        "recipe: {exposures_per_job: 2}"
    )
    run_seed = made.run_seed(made.runs["a"], 0)
    for last in run_seed.exposure_ranges:
        run_job(made, "train", run_seed.checkpoint(last), 1, run="a", seed=0, last=last)
        if run_seed.run.keeps_checkpoints:
            run_job(made, "evaluate", run_seed.scores(last), 1, run="a", seed=0, last=last)
    run_job(made, "scores", "cache/stamps/scores.0", 1)
    (row,) = pd.read_csv(made.root / "summary.csv").query("run == 'a'").itertuples()
    # The scores were negated, and less of `empty` is better: so only forgetting keeps its sign.
    found = [-row.final, -row.bwt, -row.fwt, -row.average, row.forgetting]
    assert found == pytest.approx(BY_HAND[schedule], abs=1e-5)


@pytest.mark.parametrize("method", ["exemplars", "er", "der++", "agem"])
def test_an_exemplar_is_replayed_as_it_looked_in_its_own_domain(plan, method):
    made = plan(
        f"like: {RGB}, method: {method}, exemplars: 8, recipe: {{epochs: 2}}, schedule: "
        "{domains: {day: {backgrounds: white}, night: {backgrounds: black}}}"
    )
    run_seed = made.run_seed(made.runs["a"], 0)
    first, second = (start_trainer(made, run_seed, 1) for _ in range(2))
    first.advance()
    first.save(Path("first.pt"))
    second.restore(Path("first.pt"))
    shown, sample = {}, second.task.sample
    second.task.sample = lambda item, rng: shown.setdefault(item, sample(item, rng))
    second.advance()
    assert second.exposure.classes == ("airplane", "car", "chair", "table")
    assert {item.class_name for item in shown} == set(second.exposure.classes)
    white = {item for item, arrays in shown.items() if (arrays["background"] == 255).all()}
    black = {item for item, arrays in shown.items() if (arrays["background"] == 0).all()}
    assert black == set(second.exposure.items)
    assert white == set(shown) - black
    assert set() < white <= set(first.method.memory.items())
    assert {split_version(item)[0] for item in second.method.memory.items()} == {"day", "night"}


def test_noise_has_its_deviation_and_touches_only_the_objects_pixels(plan):
    made = plan(f"like: {SDFNET}, schedule: {{domains: {{b: {{noise: 0.05, normal_noise: 0.1}}}}}}")
    run_seed = made.run_seed(made.runs["a"], 0)
    task, depths, angles = start_task(made, run_seed), [], []
    for item in (item for name in run_seed.classes for item in task.data.items(name, "train")):
        (version,) = run_seed.scenario.part([item], 1)
        clean, noisy = task.sample(item, None), task.sample(version, None)
        inside = clean["depth"] > 0
        assert np.array_equal(noisy["depth"], task.sample(version, None)["depth"])
        assert all(np.array_equal(noisy[name], clean[name]) for name in ("pose", "sdf", "points"))
        assert not noisy["depth"][~inside].any()
        assert not noisy["normals"][~inside].any()
        assert np.linalg.norm(noisy["normals"][inside], axis=1) == pytest.approx(1, abs=2e-3)
        depths += (noisy["depth"] - clean["depth"])[inside].tolist()
        angles += np.linalg.norm(noisy["normals"] - clean["normals"], axis=2)[inside].tolist()
    assert np.std(depths) == pytest.approx(0.05, rel=0.1)
    assert np.mean(np.square(angles)) == pytest.approx(2 * 0.1**2, rel=0.15)  # two directions


def test_a_domain_shows_its_own_photographs_from_its_own_viewpoints(plan):
    Path("beach").mkdir()
    Image.new("RGB", (8, 8), (200, 150, 100)).save("beach/sand.png")
    domains = "[clean, {backgrounds: beach, elevation: [0, 90], pixel_noise: 0.02}]"
    made = plan(f"like: {RGB}, schedule: {{domains: {domains}}}")
    run_seed, rng = made.run_seed(made.runs["a"], 0), np.random.default_rng(0)
    (packed,) = (file for file in run_seed.training_inputs(2) if not (made.root / file).exists())
    run_job(made, "backgrounds", packed, 1)
    trainer = start_trainer(made, run_seed, 1)
    items = trainer.items_of(2, run_seed.classes, "train")
    assert len(items) > 4
    for item in 4 * items:
        sample = trainer.task.sample(item, rng)
        assert (sample["pose"] @ (0, 1, 0))[2] >= 0  # the object's top faces the camera
        assert sample["background"].mean((0, 1)) == pytest.approx((200, 150, 100), abs=1)
        assert sample["background"].std((0, 1)) == pytest.approx([0.02 * 255] * 3, rel=0.15)
    plain = split_version(items[0])[1]
    view, _ = choose_view(trainer.task.data, items[0], None)
    stored = trainer.task.data.render(Item(plain.class_name, f"clean:{plain.id}"), view, None)
    assert np.array_equal(
        trainer.task.sample(items[0], None)["rgba"][..., 3], stored["rgba"][..., 3]
    )
    assert stored["background"].std() > 0
