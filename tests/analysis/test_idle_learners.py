"""Every claim of the paper, against learners whose merit is known, through the real scoring.

Half of each toy item is common to all, so a mean scores far above an untrained model.
"""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import pytest
import torch

from pipeline.analysis.claims import examine
from pipeline.analysis.features import class_logits, refitted_heads
from pipeline.analysis.moments import first_exposures
from pipeline.analysis.table import SeedScores
from pipeline.experiments.claims import paper_claims
from pipeline.experiments.metrics import metric_named
from pipeline.experiments.paper import paper_figures
from pipeline.experiments.schedules import seen_by
from pipeline.learning.evaluation import score_exposure
from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS
from pipeline.learning.trainer import Trainer
from pipeline.seeding import generator
from pipeline.settings.load import load_settings
from pipeline.store.objects import Item
from pipeline.store.scores import write_scores

SETTINGS = load_settings({"preset": "test", "imagenet_baseline": {"weights": "a/b"}})
CLAIMS = paper_claims(paper_figures(SETTINGS))
CLASSES, CORE, SEEDS = list("abcdef"), list("abcd"), range(3)
POINTS, SIZE = SETTINGS.pointnet.cloud, 32


class Toy:
    """Stands in for every kind of store."""

    index = SimpleNamespace(views=1)

    def items(self, name, split):
        return [Item(name, str(number)) for number in range(4)]

    def half_common(self, item, *shape):
        values = generator("own", *item, shape).random(shape, dtype="f4")
        values[: shape[0] // 2] = generator("common").random(shape, dtype="f4")[: shape[0] // 2]
        return values

    def read(self, stage, item, name, part=None):
        if stage == "sdf":
            return self.half_common(item, POINTS, 3) - 0.5
        if name == "normals":
            return self.half_common(item, SIZE, SIZE, 3) - 0.5
        values = self.half_common(item, SIZE, SIZE)
        return values + 2 if name == "depth" else (values > 0.5).astype("u1")

    def window(self, *arguments):
        return None

    def picture(self, item, rng):
        return {"rgb": (255 * self.half_common(item, SIZE, SIZE, 3)).astype("u1")}

    def render(self, item, view, rng):
        return self.picture(item, rng)


def ideal(task, batch):
    """The outputs that would score 1, by name."""
    if "label" in batch:
        return {"": torch.eye(len(task.labels))[batch["label"]]}
    if task.run.task != "maps":
        return {"": batch["input"]}
    return {name: batch[name] - 0.5 * (name == "silhouette") for name in task.run.outputs}


def answers(learner, trainer, items, right):
    """A learner's output for each item, given the right ones."""
    exposure, rng = trainer.exposure, generator("junk", trainer.seed)
    junk = torch.tensor(rng.normal(0, 3, right.shape), dtype=torch.float32)
    if learner == "mean" and exposure.number:  # which it approaches, exposure by exposure
        seen = [item.class_name in exposure.seen for item in items]
        mean, reached = right[seen].mean(0), exposure.number / len(trainer.exposures)
        known = torch.tensor(rng.random(mean.shape) < 0.9 + 0.1 * reached)
        return mean.where(known, -mean).expand_as(right)
    known = {"forgetful": exposure.classes, "perfect": exposure.seen}.get(learner, ())
    rows = [item.class_name in known for item in items]
    junk[rows] = right[rows]
    return junk


@cache
def scored(learner, run, seed, folder):
    exposures = run.schedule.exposures(CLASSES, CORE, seed)
    taught = sorted(seen_by(exposures, len(exposures)))
    items = [
        i for name in (CLASSES if run.scores_held_out else taught) for i in Toy().items(name, "")
    ]
    scoring = SETTINGS.scoring.but(thresholds=(1.0,))
    trainer = Trainer(TASKS[run.task](run, Toy(), taught, scoring), exposures, seed, Hardware())
    ((_, batch),) = trainer.batches(items)
    rows = {row.numpy().tobytes(): number for number, row in enumerate(batch["input"])}

    def predict(inputs):
        asked = [rows[row.numpy().tobytes()] for row in inputs]
        right = ideal(trainer.task, batch)
        outputs = {name: answers(learner, trainer, items, right[name])[asked] for name in right}
        if "label" in batch:
            return outputs[""].masked_fill(~trainer.network.seen, -torch.inf)
        return outputs.get("", outputs)

    trainer.method.learn, trainer.method.predictor = lambda exposure: None, lambda: predict
    results = [score_exposure(trainer, items)]
    for _ in exposures:
        trainer.advance()
        results.append(score_exposure(trainer, items))
    path = folder / f"{len(list(folder.iterdir()))}.h5"
    write_scores(path, items, results, "")
    return SeedScores(run, seed, trainer.scenario, [path])


def toy_run(run, metric):
    """With the run's own schedule. Shapes are points here, which need no meshing."""
    plain = {"name": "toy", "method": "fine-tuning", "exemplars": 0, "exemplars_per_class": 0}
    run = replace(run, **plain, features_of=None, keeps_checkpoints=True)
    if metric == "accuracy":
        return replace(run, task="classification", recipe=SETTINGS.classifier)
    if metric == "fscore@1":
        points = {"input": "points", "outputs": ("points",), "frame": "oc"}
        return replace(run, task="cloud-autoencoder", recipe=SETTINGS.pointnet, **points)
    return run


@cache
def drift(learner, exposures):
    """A head is refitted on features that tell apart the classes that the learner now knows.

    Those of a learner that never changes them tell all classes apart, and are perfectly stable.
    """
    labels, rng, logits = torch.arange(len(CLASSES)).repeat(20), generator("features"), []
    for classes in ((), *exposures):
        known = [name in classes or learner != "forgetful" for name in CLASSES]
        signal = 9 * torch.eye(len(CLASSES))[labels] * torch.tensor(known)
        train, test = signal + torch.tensor(
            rng.normal(size=(2, *signal.shape)), dtype=torch.float32
        )
        logits.append(class_logits(train, labels, test, labels))
    taught = {CLASSES.index(name): number for name, number in first_exposures(exposures).items()}
    return refitted_heads(logits, labels, taught)


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    torch.set_num_threads(1)

    def finding(learner, claim):
        runs = [
            [scored(learner, toy_run(run, name), seed, folder).by_item(metric_named(name, {}))
             for seed in SEEDS]
            for run, name in claim.scores
        ]  # fmt: skip
        analysed = [
            [drift(learner, s.exposures) if claim.statistic == "stability" else {"shift": place}
             for s in seeds]
            for place, seeds in enumerate(runs)
        ]  # fmt: skip
        return examine(claim.statistic, claim.rule, runs, analysed)

    return lambda learner: {claim.name: finding(learner, claim) for claim in CLAIMS}


def names(found, verdict):
    return {name for name in found if found[name].verdict == verdict}


UNFORGETTING = {claim.name for claim in CLAIMS if claim.name.startswith("no-forgetting")}


def test_a_learner_that_learns_nothing_gets_no_verdict(verdicts):
    """Its classifiers have fixed random logits, and gain only by the mask."""
    assert {finding.cause for finding in verdicts("nothing").values()} == {"learned too little"}


def test_a_learner_that_learns_only_a_mean_gets_no_verdict(verdicts):
    found = verdicts("mean")
    assert {finding.cause for finding in found.values()} == {"learned too little"}
    for name in (
        "no-forgetting-points",
        "no-forgetting-depth",
        "forward-transfer",
        "repeats-sdfnet",
    ):
        assert found[name].low > found[name].bound  # It would have passed,
        assert "other items' inputs is 0.000" in found[name].reason  # and only this shows why not.


def test_a_learner_that_forgets_everything_is_said_to(verdicts):
    found = verdicts("forgetful")
    assert names(found, "contradicted") >= {*UNFORGETTING, "stable-features"}
    # Its rivals are the same learner, so it is indeed their equal.
    assert names(found, "supported") == {"yass-competitive"}


def test_a_learner_that_keeps_everything_does_not_forget_and_claims_no_more(verdicts):
    assert names(verdicts("perfect"), "supported") == {*UNFORGETTING, "yass-competitive"}
