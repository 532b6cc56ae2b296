"""The job that scores an input's own surface, in each frame and for each kind of input."""

import pandas as pd
import pytest

from pipeline.store.analyses import read_analysis
from pipeline.workflow.jobs.runner import run_job


def test_an_input_lies_on_its_object_in_either_frame_and_rgb_has_no_surface(boxes):
    plan = boxes.plan()

    def jobs(run):
        return [job for job in plan.context[plan.runs[run]] if job.kind == "visible"]

    def scores(run):
        (job,) = jobs(run)
        run_job(plan, "analyse", output := plan.analysis_file(job, 0), 1)
        return pd.DataFrame([row["scores"] for row in read_analysis(plan.root / output)]).mean()

    viewer, turned, cloud = (
        scores(f"sdfnet-{kind}-single") for kind in ("vc-2.5d", "oc-2.5d", "vc-points")
    )
    assert 0.4 < viewer["fscore@5"] < 0.95  # some of a box is always hidden
    assert turned["normal_consistency"] == pytest.approx(viewer["normal_consistency"], abs=0.02)
    assert cloud["fscore@20"] > 0.95 > 0.2 > cloud["fscore@1"]
    assert "volume_iou" not in viewer
    assert jobs("occnet-vc-2.5d-single") == jobs("sdfnet-vc-2.5d-single")
    assert not jobs("sdfnet-vc-rgb-single")
