"""The analyses that look into a network's features."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from pipeline.analysis.features import (
    ACTIVE,
    class_logits,
    class_probe,
    rbf_cka,
    refitted_heads,
    visual_feature_probe,
)
from pipeline.analysis.moments import first_exposures
from pipeline.learning.trainer import Trainer
from pipeline.progress import progress
from pipeline.workflow.jobs.training import borrow_weights, scored_items, start_trainer
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

IMAGES_PER_CLASS = 500
"""That a probe is fitted on, at most: all of CIFAR-100's."""


class Features(NamedTuple):
    train: Tensor
    labels: Tensor
    test: Tensor
    test_labels: Tensor


def linear_probes(
    plan: Plan, run_seed: RunSeed, imagenet: RunSeed | None, threads: int
) -> dict[str, float]:
    """Section 4.3: accuracy on the final shape features, on untrained ones, and on ImageNet's."""
    assert run_seed.features_of
    trainer, found = start_trainer(plan, run_seed, threads), {}
    for name, exposure in (("shape", len(run_seed.exposures)), ("random", 0)):
        borrow_weights(plan, trainer, run_seed.features_of, exposure)
        found[name] = class_probe(*_features(run_seed, trainer))
    if imagenet:
        found["imagenet"] = class_probe(
            *_features(run_seed, start_trainer(plan, imagenet, threads))
        )
    return found


def feature_drift(
    plan: Plan, run_seed: RunSeed, batch: RunSeed | None, threads: int
) -> dict[str, Any]:
    """Supplement G: three comparisons with the batch model, at exposure 0, 1, ..."""
    assert batch
    trainer = start_trainer(plan, run_seed, threads)
    borrow_weights(plan, trainer, batch, 1)
    oracle = _features(run_seed, trainer)
    trainer.reset()
    results: dict[str, list[float]] = {"cka": [], "visual_features": []}
    logits, exposures = [], range(len(run_seed.exposures) + 1)
    for exposure in progress(exposures, len(exposures), "exposures"):
        if exposure and run_seed.run.keeps_checkpoints:
            borrow_weights(plan, trainer, run_seed, exposure)
        elif exposure:
            trainer.advance()
        now = _features(run_seed, trainer)
        results["cka"].append(rbf_cka(now.test, oracle.test))
        visual = visual_feature_probe(now.train, oracle.train, now.test, oracle.test)
        results["visual_features"].append(visual)
        logits.append(class_logits(*now).cpu())
    taught = {trainer.task.labels[c]: n for c, n in first_exposures(run_seed.exposures).items()}
    present = float((oracle.test > ACTIVE).float().mean())
    return (
        results | refitted_heads(logits, oracle.test_labels.cpu(), taught) | {"present": [present]}
    )


def _features(run_seed: RunSeed, trainer: Trainer) -> Features:
    task, parts = trainer.task, []
    train = [
        i for name in run_seed.classes for i in task.data.items(name, "train")[:IMAGES_PER_CLASS]
    ]
    for items in (train, scored_items(run_seed, task)):
        features = trainer.features(items)
        labels = [task.labels[item.class_name] for item in items]
        parts += [features, torch.tensor(labels, device=features.device)]
    return Features(*parts)
