"""Jobs that train and score a range of exposures of one run's seed."""

import logging
from contextlib import nullcontext
from pathlib import Path

from pipeline.errors import UserError
from pipeline.learning.hardware import Hardware
from pipeline.learning.resume_points import ResumePoints
from pipeline.learning.score_sheet import ScoreSheet
from pipeline.learning.tasks import TASKS, Task
from pipeline.learning.trainer import Trainer
from pipeline.store.checkpoints import can_train_on, load_checkpoint, prune
from pipeline.store.costs import recording_cost
from pipeline.store.curves import Plot, plotting
from pipeline.store.objects import Item
from pipeline.store.progress import resumable
from pipeline.workflow.engine.gpus import holds_gpu
from pipeline.workflow.jobs.data import open_data
from pipeline.workflow.jobs.lineage import inherit_checkpoints
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)


def train(plan: Plan, output: str, threads: int, *, run: str, seed: int, last: int) -> None:
    run_seed = plan.run_seed(plan.runs[run], seed)
    exposure_range = run_seed.exposure_ranges[last]
    trainer = start_trainer(plan, run_seed, threads)
    with resumable(plan.root, output) as folder, plotting(plan.root, run_seed.name) as plot:
        trainer.plot = plot
        trainer.resume_points = ResumePoints(
            folder / "fits", plan.study.settings.compute.save_every
        )
        if run_seed.run.keeps_checkpoints:
            train_and_save(plan, run_seed, exposure_range, trainer)
        else:
            _train_and_score(plan, run_seed, exposure_range, trainer, folder)


def evaluate(plan: Plan, output: str, threads: int, *, run: str, seed: int, last: int) -> None:
    run_seed = plan.run_seed(plan.runs[run], seed)
    exposure_range = run_seed.exposure_ranges[last]
    trainer = start_trainer(plan, run_seed, threads)
    with resumable(plan.root, output) as folder, plotting(plan.root, run_seed.name) as plot:
        sheet = _score_sheet(folder, run_seed, trainer, plot)
        for number in exposure_range:
            if not sheet.has(number):
                if number:  # or the trainer is the untrained network already
                    trainer.restore(plan.root / run_seed.checkpoint(number))
                sheet.add(trainer, run_seed.coverage[number] if run_seed.coverage else None)
        sheet.write(plan.root / output, exposure_range, trainer.task.scoring)


def train_and_save(plan: Plan, run_seed: RunSeed, exposure_range: range, trainer: Trainer) -> None:
    paths = [plan.root / run_seed.checkpoint(number) for number in range(exposure_range.stop)]
    inherit_checkpoints(plan, run_seed, exposure_range)
    missing = (n for n in exposure_range if run_seed.kept_as(n) and not paths[n].exists())
    start = next(missing, exposure_range.stop)
    while 0 < start < exposure_range.stop and not can_train_on(paths[start - 1]):
        start -= 1
    if 0 < start < exposure_range.stop:
        trainer.restore(paths[start - 1])
    _prune(plan, run_seed, start - 2)  # in case an earlier attempt ended just before it did
    for number in range(start, exposure_range.stop):
        if number:
            _advance(trainer, plan.root / run_seed.costs_file)
            trainer.save(paths[number])
            _forget_fits(trainer)
            _prune(plan, run_seed, number - 1)
        elif run_seed.kept_as(0):
            trainer.save(paths[0])
    if exposure_range[-1] == len(run_seed.exposures):
        _prune(plan, run_seed, exposure_range[-1])


def _prune(plan: Plan, run_seed: RunSeed, exposure: int) -> None:
    path, kept = plan.root / run_seed.checkpoint(exposure), run_seed.kept_as(exposure)
    if kept != "whole" and path.exists():
        prune(path, to_scored=kept == "scored")


def _advance(trainer: Trainer, costs: Path) -> None:
    """The time of an exposure that was begun earlier would be too short, so it is not kept."""
    assert trainer.resume_points
    was_begun = any(trainer.resume_points.folder.glob("*.pt"))
    with nullcontext() if was_begun else recording_cost(costs, trainer.number + 1):
        trainer.advance()


def _train_and_score(
    plan: Plan, run_seed: RunSeed, exposure_range: range, trainer: Trainer, folder: Path
) -> None:
    sheet = _score_sheet(folder, run_seed, trainer, trainer.plot)
    exposures, start = (
        ResumePoints(folder, plan.study.settings.compute.save_every),
        exposure_range.start,
    )
    if (state := exposures.load("exposure")) and sheet.has(state["exposure"]):
        trainer.resume(state)
        start = trainer.number + 1
    elif start:
        trainer.restore(plan.root / run_seed.checkpoint(start - 1))
    for number in range(start, exposure_range.stop):
        if run_seed.features_of:
            borrow_weights(plan, trainer, run_seed.features_of, number)
        if number:
            trainer.advance()
        if not sheet.has(number):
            sheet.add(trainer)
        if exposures.due():
            exposures.save("exposure", trainer.state())
            _forget_fits(trainer)
    trainer.save(plan.root / run_seed.checkpoint(exposure_range[-1]))
    sheet.write(
        plan.root / run_seed.scores(exposure_range[-1]), exposure_range, trainer.task.scoring
    )


def _score_sheet(folder: Path, run_seed: RunSeed, trainer: Trainer, plot: Plot) -> ScoreSheet:
    items = scored_items(run_seed, trainer.task)
    return ScoreSheet(folder, items, run_seed.scenario, plot, run_seed.metrics)


def _forget_fits(trainer: Trainer) -> None:
    assert trainer.resume_points
    trainer.resume_points.clear()


def start_trainer(plan: Plan, run_seed: RunSeed, threads: int) -> Trainer:
    settings = plan.study.settings
    # A job that holds a GPU must not train on the CPU unnoticed.
    needs_cuda = holds_gpu() and settings.compute.device == "auto"
    compute = settings.compute.but(device="cuda") if needs_cuda else settings.compute
    hardware = Hardware.choose(compute, threads)
    task = start_task(plan, run_seed, keep_in_memory=not hardware.loader_workers)
    return Trainer(task, run_seed.scenario, run_seed.seed, hardware)


def start_task(plan: Plan, run_seed: RunSeed, *, keep_in_memory: bool = False) -> Task:
    data = open_data(plan, run_seed, keep_in_memory=keep_in_memory)
    weights = plan.root / run_seed.weights if run_seed.weights else None
    return TASKS[run_seed.run.task](run_seed.run, data, run_seed.classes, run_seed.scoring, weights)


def borrow_weights(plan: Plan, trainer: Trainer, lender: RunSeed, exposure: int) -> None:
    checkpoint = load_checkpoint(plan.root / lender.checkpoint(exposure))
    trainer.load_weights(checkpoint["best"] or checkpoint["network"])


def scored_items(run_seed: RunSeed, task: Task, split: str | None = None) -> list[Item]:
    data, split = task.data, split or task.scoring.split
    items = []
    for name, most in run_seed.scored.items():
        found = run_seed.scenario.tested(data.items(name, split), most)
        if found and (name not in run_seed.classes or data.items(name, "train")):
            items += found
        else:
            log.warning(
                "Class %s has no usable train or %s items, so it is not scored", name, split
            )
    if not items:
        raise UserError(f"{run_seed.run.name} has nothing to score: its {split} split is empty")
    return items
