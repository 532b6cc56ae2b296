"""The time left, against schedules and paces that are worked out by hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.workflow.estimates.jobs import Job, makespan
from pipeline.workflow.estimates.pace import Pace
from pipeline.workflow.estimates.tracking import Tracker
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan

CPU, WIDE, GPU = {"_cores": 1}, {"_cores": 4}, {"_cores": 1, "gpu": 1}


def span(rows, **capacity):
    """Each row is a job's seconds, the rows that it waits for, and its resources."""
    jobs = {id: Job(str(asks), "", "", after, asks) for id, (_, after, asks) in enumerate(rows)}
    return makespan(jobs, {id: row[0] for id, row in enumerate(rows)}, capacity)


def test_jobs_wait_for_inputs_cores_and_gpus():
    chain = [(3, (), CPU), (5, (), CPU), (4, (0,), CPU), (1, (1, 2), CPU), (7, (), CPU)]
    assert span(chain) == 3 + 4 + 1
    assert span(chain, _cores=1) == 20
    assert span([(10, (), WIDE)] * 3, _cores=8) == 20
    assert span([(10, (), WIDE)] * 3, _cores=2) == 30
    # Eight shards on four cores, and only then three jobs on one GPU.
    assert span([(1, (), CPU)] * 8 + [(10, range(8), GPU)] * 3, _cores=4, gpu=1) == 2 + 30


@given(st.lists(st.tuples(st.integers(1, 50), st.sets(st.integers(0, 20))), min_size=1), st.data())
def test_any_schedule_lies_within_grahams_bounds(drawn, data):
    rows = [(s, tuple(n for n in after if n < id), CPU) for id, (s, after) in enumerate(drawn)]
    cores = data.draw(st.integers(1, 5))
    chain, even = span(rows), sum(row[0] for row in rows) / cores
    assert max(chain, even) <= span(rows, _cores=cores) <= chain + even


@pytest.fixture
def tracker(tmp_path):
    """Ten seeds of a long run with two exposures, one after the other."""
    config = {"preset": "test", "results": tmp_path, "seeds": 10, "sdfnet": {"epochs": 10**7}}
    plan = Plan(Study.scan(config))
    run_seeds = plan.run_seeds([plan.runs["sdfnet-vc-2.5d-single"]])
    jobs = [Job("train", "train", run_seed.checkpoint(2), (), CPU) for run_seed in run_seeds]
    tracker = Tracker(Pace(plan), dict(enumerate(jobs)), CPU)
    tracker.submit(0, now=0)
    return tracker


def test_one_job_sets_the_pace_of_its_like(tracker):
    assert tracker.outlook(0).is_rough
    tracker.finish(0, now=1e6, seconds=1e6)
    seconds, is_rough, _ = tracker.outlook(1e6)
    assert seconds == pytest.approx(9e6, rel=0.01) and not is_rough


def test_a_job_that_copied_its_work_sets_no_pace(tracker):
    before = tracker.outlook(0).by_job[1]
    tracker.finish(0, now=1, seconds=None)
    assert tracker.outlook(1).by_job[1] == before


def test_the_wait_in_a_queue_is_added_to_a_job_and_does_not_scale_it(tmp_path):
    jobs = {0: Job("draw", "figure", "a"), 1: Job("report", "report", "b")}
    tracker = Tracker(Pace(Plan(Study.scan({"preset": "test", "results": tmp_path}))), jobs, {})
    tracker.submit(0, now=0)
    before = tracker.outlook(0).by_job
    tracker.finish(0, now=before[0] + 60, seconds=before[0])
    assert tracker.outlook(100).seconds == pytest.approx(before[1] + 60)


def test_a_running_job_sets_the_pace_wherever_it_resumed(tracker):
    tracker.advance(0, 2, 0.2, now=10)
    tracker.advance(0, 2, 0.6, now=10 + 2e5)
    each = 2e5 / (tracker.costs[0].share_done(2, 0.6) - tracker.costs[0].share_done(2, 0.2))
    assert each == pytest.approx(1e6, rel=0.2)  # the exposures are about equally large
    assert tracker.outlook(10 + 2e5).seconds == pytest.approx(9 * each + 2e5, rel=0.03)


def test_an_overdue_job_is_never_said_to_be_done(tracker):
    assert tracker.outlook(1e12).by_job[0] > 0
