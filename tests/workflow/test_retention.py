"""`compute.checkpoints: scored` keeps little, and changes no result."""

import numpy as np

from pipeline.prediction.networks import load_network
from pipeline.store.analyses import read_analysis
from pipeline.store.scores import read_scores
from pipeline.workflow.engine.sharing import link_shared_shards
from pipeline.workflow.jobs.pictures import build_image_set
from pipeline.workflow.jobs.runner import run_job


def plans(boxes, **changes):
    """Two studies on one dataset: with whole checkpoints, and with the least."""
    for kept in ("whole", "scored"):
        results = boxes.folder / ("results" if kept == "whole" else kept)
        shared = {} if kept == "whole" else {"shared_dataset": boxes.folder / "results"}
        yield boxes.plan(results=results, compute={"checkpoints": kept}, **shared, **changes)


def test_the_scored_weights_alone_give_the_same_scores_in_a_quarter_of_the_room(boxes):
    sdfnet = {"scored": "best", "exposures_per_job": 1, "width": 128}
    sizes, scores = [], []
    for plan in plans(boxes, sdfnet=sdfnet, scoring={"thresholds": [20]}):
        link_shared_shards(plan)
        run_seed = plan.run_seed(plan.runs["sdfnet-vc-2.5d-single"], 0)
        for kind in ("train", "evaluate"):
            for last in run_seed.exposure_ranges:
                boxes.job(kind, plan, run_seed, last)
        results = [r for file in run_seed.all_scores for r in read_scores(plan.root / file)[1]]
        scores.append([each.values for each in results])
        sizes.append(sum(f.stat().st_size for f in (plan.root / run_seed.folder).glob("*.pt")))
    np.testing.assert_equal(*scores)
    assert sizes[1] < sizes[0] / 4
    assert not load_network(plan.root / run_seed.checkpoint(1)).training


def test_features_drift_alike_whether_they_are_read_or_learned_again(boxes):
    drifts = []
    for plan in plans(boxes):
        build_image_set(plan, plan.datasets.image_sets["images"], 1)
        analysis = plan.study.figures["fig18"].analyses[0]
        for run in (analysis.run, analysis.reference):
            if run.keeps_checkpoints:
                run_seed = plan.run_seed(run, 0)
                boxes.job("train", plan, run_seed, len(run_seed.exposures))
        run_job(plan, "analyse", file := plan.analysis_file(analysis, 0), 1)
        drifts.append(read_analysis(plan.root / file))
    assert not analysis.run.keeps_checkpoints
    np.testing.assert_equal(*drifts)


def test_drift_that_is_learned_again_is_named_after_the_recipe(boxes):
    def name(exemplars):
        sizes = {"exemplars": [exemplars, 8, 8]}
        plan = boxes.plan(compute={"checkpoints": "scored"}, image_experiments=sizes)
        return plan.analysis_file(plan.study.figures["fig18"].analyses[0], 0).rpartition("-")[2]

    assert name(4) != name(5)
