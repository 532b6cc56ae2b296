"""A change that renames cached files makes every user rebuild them. It must be deliberate."""

from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan


def test_the_papers_cached_files_keep_their_names():
    plan = Plan(Study.scan({"preset": "paper"}))
    shape, classifier = (
        plan.run_seed(plan.runs[name], 0).all_scores[0]
        for name in ("sdfnet-vc-rgb-single", "classifier-single-bic-500")
    )
    assert plan.datasets.index.shards["sdf"]["chair"] == [
        "cache/sdf-8d1fba8598c6/chair-c962d959970b.h5"
    ]
    assert shape == "cache/runs/sdfnet-vc-rgb-single-seed0-d514e4d1a578/scores-acf3d9785a2c/1.h5"
    assert (
        classifier == "cache/scored-runs/classifier-single-bic-500-seed0-ed456a4c49f1/scores-100.h5"
    )
