from dataclasses import replace

import pytest
import torch

from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS
from pipeline.learning.trainer import Trainer
from pipeline.workflow.jobs.data import open_data
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan


@pytest.fixture(scope="session")
def dataset_plan(tmp_path_factory, snakemake):
    """The test preset's plan, with its dataset built and nothing trained."""
    folder = tmp_path_factory.mktemp("dataset")
    snakemake(folder, "dataset")
    return Plan(Study.scan({"preset": "test", "results": folder / "results" / "test"}))


@pytest.fixture
def trainer_of(dataset_plan):
    """A run on the test study's data. Its `trained` lists the items of each fit."""
    plan = dataset_plan
    torch.set_num_threads(1)

    def start(run, exposures=None, hardware=Hardware(), **recipe):  # noqa: B008
        run = plan.runs[run] if isinstance(run, str) else run
        run_seed = plan.run_seed(replace(run, recipe=run.recipe.but(**recipe)), 0)
        data = open_data(plan, run_seed, keep_in_memory=True)
        task = TASKS[run.task](run_seed.run, data, run_seed.classes, plan.study.settings.scoring)
        trainer = Trainer(task, exposures or run_seed.exposures, 0, hardware)
        trainer.trained, sample, fit = [], task.sample, trainer.fit

        def recording_sample(item, rng):
            if rng and trainer.trained:
                trainer.trained[-1].add(item)
            return sample(item, rng)

        def recording_fit(*arguments, **options):
            trainer.trained.append(set())
            fit(*arguments, **options)

        task.sample, trainer.fit = recording_sample, recording_fit
        return trainer

    start.runs = plan.runs
    return start


@pytest.fixture
def eager_workers(monkeypatch):
    """Loading processes start however little there is to load."""
    monkeypatch.setattr("pipeline.learning.loading.SECONDS_PER_WORKER", 1e-9)
