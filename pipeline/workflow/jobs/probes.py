"""The analyses that look into a network's features."""

from typing import NamedTuple

import torch
from torch import Tensor

from pipeline.analysis.features import ACTIVE, class_probe, rbf_cka, visual_feature_probe
from pipeline.learning.course import Course
from pipeline.progress import progress
from pipeline.workflow.jobs.courses import borrow_weights, scored_items, start_course
from pipeline.workflow.plan import Plan
from pipeline.workflow.trials import Trial

IMAGES_PER_CLASS = 500
"""That a probe is fitted on, at most: all of CIFAR-100's."""


class Features(NamedTuple):
    train: Tensor
    labels: Tensor
    test: Tensor
    test_labels: Tensor


def linear_probes(
    plan: Plan, trial: Trial, imagenet: Trial | None, threads: int
) -> dict[str, float]:
    """Section 4.3: accuracy on the final shape features, on untrained ones, and on ImageNet's."""
    assert trial.features_of
    course, accuracy = start_course(plan, trial, threads), {}
    for name, exposure in (("shape", len(trial.exposures)), ("random", 0)):
        borrow_weights(plan, course, trial.features_of, exposure)
        accuracy[name] = class_probe(*_features(trial, course))
    if imagenet:
        accuracy["imagenet"] = class_probe(*_features(trial, start_course(plan, imagenet, threads)))
    return accuracy


def feature_drift(
    plan: Plan, trial: Trial, batch: Trial | None, threads: int
) -> dict[str, list[float]]:
    """Supplement G: three comparisons with the batch model, at exposure 0, 1, ..."""
    assert batch
    course = start_course(plan, trial, threads)
    borrow_weights(plan, course, batch, 1)
    oracle = _features(trial, course)
    results: dict[str, list[float]] = {"cka": [], "visual_features": [], "refitted_head": []}
    exposures = range(len(trial.exposures) + 1)
    for exposure in progress(exposures, len(exposures), "exposures"):
        borrow_weights(plan, course, trial, exposure)
        now = _features(trial, course)
        results["cka"].append(rbf_cka(now.test, oracle.test))
        visual = visual_feature_probe(now.train, oracle.train, now.test, oracle.test)
        results["visual_features"].append(visual)
        results["refitted_head"].append(class_probe(*now))
    return results | {"present": [float((oracle.test > ACTIVE).float().mean())]}


def _features(trial: Trial, course: Course) -> Features:
    task, parts = course.task, []
    train = [i for name in trial.classes for i in task.data.items(name, "train")[:IMAGES_PER_CLASS]]
    for items in (train, scored_items(trial, course)):
        features = course.learner.features(items)
        labels = [task.labels[item.class_name] for item in items]
        parts += [features, torch.tensor(labels, device=features.device)]
    return Features(*parts)
