"""The job that trains and scores one seed of one of the benchmark's contenders."""

import logging
from pathlib import Path

from pipeline.analysis.table import SeedScores
from pipeline.analysis.transfer import class_mean
from pipeline.experiments.benchmark import best_multiple
from pipeline.experiments.metrics import metric_named
from pipeline.learning.resume_points import ResumePoints
from pipeline.learning.score_sheet import ScoreSheet
from pipeline.learning.trainer import Trainer
from pipeline.settings.fingerprint import fingerprint
from pipeline.store.analyses import read_analysis, write_analysis
from pipeline.store.curves import plotting
from pipeline.store.progress import resumable
from pipeline.workflow.jobs.training import scored_items, start_trainer, train_and_save
from pipeline.workflow.plan import skips
from pipeline.workflow.plan.coverage import Coverage
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)


def run_contender(plan: Plan, output: str, threads: int) -> None:
    job = plan.benchmark.jobs[output]
    with resumable(plan.root, output) as folder:
        if job.first:
            validation = dict(read_analysis(plan.root / job.first.choice))
        elif job.contender.is_swept:
            validation = {
                multiple: Candidate(plan, run_seed, threads, folder).validation_score()
                for multiple, run_seed in job.candidates.items()
            }
        else:
            validation = {}
        chosen = job.candidates[best_multiple(validation)] if validation else job.any_run
        candidate = Candidate(plan, chosen, threads, folder)
        candidate.score(chosen.scoring.split, job.coverage, plan.root / output)
        write_analysis(plan.root / job.choice, list(validation.items()))


class Candidate:
    """A run that is trained as far as it has to be. `folder` keeps its unfinished work."""

    def __init__(self, plan: Plan, run_seed: RunSeed, threads: int, folder: Path) -> None:
        self.plan, self.run_seed, self.folder = plan, run_seed, folder
        self.exposures = range(len(run_seed.exposures) + 1)
        self.trainer: Trainer = start_trainer(plan, run_seed, threads)
        # What was begun without an object that is built now cannot be taken up.
        self._key = fingerprint(run_seed.name, skips.gaps_in(plan, skips.shards_behind(run_seed)))
        save_every = plan.study.settings.compute.save_every
        self.trainer.resume_points = ResumePoints(folder / f"fits-{self._key}", save_every)
        log.info("Run %s", run_seed.run.name)
        with plotting(plan.root, run_seed.name) as self.trainer.plot:
            train_and_save(plan, run_seed, self.exposures, self.trainer)

    def validation_score(self) -> float:
        """The final score on validation objects."""
        run_seed, file = self.run_seed, self.folder / f"validation-{self._key}.h5"
        self.score("val", {self.exposures[-1]: set(run_seed.classes)}, file)
        scores = SeedScores(run_seed.run, run_seed.seed, run_seed.scenario, [file])
        return class_mean(scores.by_class(metric_named(run_seed.scoring.headline, {})).final())

    def score(self, split: str, coverage: Coverage, output: Path) -> None:
        run_seed, trainer = self.run_seed, self.trainer
        items = scored_items(run_seed, trainer.task, split)
        sheet = ScoreSheet(self.folder / f"{split}-{self._key}", items, run_seed.scenario)
        exposures = [number for number, classes in coverage.items() if classes]
        for number in exposures:
            if not sheet.has(number):
                trainer.restore(self.plan.root / run_seed.checkpoint(number))
                sheet.add(trainer, coverage[number], bare=True)
        sheet.write(output, exposures, run_seed.scoring)
