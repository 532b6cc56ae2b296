"""Jobs that train and score a span of one trial's exposures."""

import logging
from collections.abc import Iterator
from pathlib import Path

from pipeline.errors import UserError
from pipeline.learning.course import Course
from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS
from pipeline.store.checkpoints import load_checkpoint
from pipeline.store.objects import Item
from pipeline.store.scores import Scores, write_scores
from pipeline.workflow.plan import Plan
from pipeline.workflow.sources import open_data
from pipeline.workflow.trials import Trial

log = logging.getLogger(__name__)


def train(plan: Plan, output: str, threads: int) -> None:
    trial, span = _trial_and_span(plan, output)
    course = start_course(plan, trial, threads)
    # A job that was cut short goes on from the last exposure that it finished.
    keeps, start = trial.run.keeps_checkpoints, span.start
    while keeps and start < span[-1] and (plan.root / trial.checkpoint(start)).exists():
        start += 1
    if start:
        course.restore(plan.root / trial.checkpoint(start - 1))

    def exposures() -> Iterator[int]:
        for number in range(start, span.stop):
            if trial.features_of:
                borrow_weights(plan, course, trial.features_of, number)
            if number:
                course.advance()
            yield number

    if keeps:
        for number in exposures():
            course.save(plan.root / trial.checkpoint(number))
    else:
        items = scored_items(trial, course)
        _write(plan, trial.scores(span[-1]), items, (course.score(items) for _ in exposures()))
        course.save(plan.root / output)


def evaluate(plan: Plan, output: str, threads: int) -> None:
    trial, span = _trial_and_span(plan, output)
    course = start_course(plan, trial, threads)
    items = scored_items(trial, course)

    def scores() -> Iterator[Scores]:
        for number in span:
            course.restore(plan.root / trial.checkpoint(number))
            yield course.score(items)

    _write(plan, output, items, scores())


def start_course(plan: Plan, trial: Trial, threads: int) -> Course:
    settings = plan.study.settings
    hardware = Hardware.choose(settings.compute, threads)
    data = open_data(plan, trial, keep_in_memory=not hardware.loader_workers)
    weights = plan.root / trial.weights if trial.weights else None
    task = TASKS[trial.run.task](trial.run, data, trial.classes, settings.scoring, weights)
    return Course(task, trial.exposures, trial.seed, hardware)


def borrow_weights(plan: Plan, course: Course, learner: Trial, exposure: int) -> None:
    course.learner.restore(load_checkpoint(plan.root / learner.checkpoint(exposure)))


def scored_items(trial: Trial, course: Course) -> list[Item]:
    data, split = course.task.data, course.task.scoring.split
    items = []
    for name, most in trial.scored.items():
        found = data.items(name, split)[:most]
        if found and (name not in trial.classes or data.items(name, "train")):
            items += found
        else:
            log.warning(
                "Class %s has no usable train or %s items, so it is not scored", name, split
            )
    if not items:
        raise UserError(f"{trial.run.name} has nothing to score: its {split} split is empty")
    return items


def _write(plan: Plan, output: str, items: list[Item], scores: Iterator[Scores]) -> None:
    write_scores(plan.root / output, items, scores, plan.study.settings.scoring.model_dump_json())


def _trial_and_span(plan: Plan, output: str) -> tuple[Trial, range]:
    """`output` is one of `Trial.checkpoint` and `Trial.scores`."""
    trial = plan.trial_named(Path(output).parts[2])
    return trial, trial.spans[int(Path(output).stem.rpartition("-")[2])]
