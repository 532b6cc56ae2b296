from dataclasses import replace

import pytest
import torch

from pipeline.learning.course import Course
from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS
from pipeline.workflow.jobs.data import open_data


@pytest.fixture
def course_of(plan_for):
    """A run on the test study's data. Its `trained` lists the items of each call of the loop."""
    plan = plan_for()
    torch.set_num_threads(1)

    def start(run, exposures=None, hardware=Hardware(), **recipe):  # noqa: B008
        run = plan.runs[run] if isinstance(run, str) else run
        run_seed = plan.run_seed(replace(run, recipe=run.recipe.but(**recipe)), 0)
        data = open_data(plan, run_seed, keep_in_memory=True)
        task = TASKS[run.task](run_seed.run, data, run_seed.classes, plan.study.settings.scoring)
        course = Course(task, exposures or run_seed.exposures, 0, hardware)
        course.trained, sample, fit = [], task.sample, course.learner.fit

        def recording_sample(item, rng):
            if rng and course.trained:
                course.trained[-1].add(item)
            return sample(item, rng)

        def recording_fit(*arguments, **options):
            course.trained.append(set())
            fit(*arguments, **options)

        task.sample, course.learner.fit = recording_sample, recording_fit
        return course

    start.runs = plan.runs
    return start
