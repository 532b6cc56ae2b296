"""Jobs declare fewer inputs than they read, and still wait for all of them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.workflow.plan.job_inputs import lean_inputs
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan


@pytest.fixture(scope="module")
def run_seed():
    plan = Plan(Study.scan({"preset": "paper", "corpus": {"builtin_objects": 4}}))
    return plan.run_seed(plan.runs["sdfnet-vc-rgb-single"], 0)


@given(st.randoms(), st.sampled_from([0, 0.5]))
def test_a_job_waits_for_all_that_it_reads_whatever_is_finished(
    tmp_path_factory, run_seed, rng, share
):
    root = tmp_path_factory.mktemp("results")
    read = {
        run_seed.checkpoint(last): run_seed.training_inputs(last)
        for last in run_seed.exposure_ranges
    }
    read |= {
        run_seed.scores(last): run_seed.scoring_inputs(last) for last in run_seed.exposure_ranges
    }
    finished = {output for output in read if rng.random() < share}
    for output in finished:
        (root / output).parent.mkdir(parents=True, exist_ok=True)
        (root / output).touch()
    declared = lean_inputs(run_seed, root)

    def awaited(output):
        inputs = set(declared[output])
        return inputs.union(*map(awaited, inputs & (read.keys() - finished)))

    for output in read.keys() - finished:
        assert awaited(output) >= set(read[output])


def test_a_shard_is_declared_once(tmp_path, run_seed):
    declared = [file for files in lean_inputs(run_seed, tmp_path).values() for file in files]
    assert len(run_seed.exposure_ranges) > 2
    assert {declared.count(file) for file in run_seed.data_files(run_seed.classes)} == {1}
