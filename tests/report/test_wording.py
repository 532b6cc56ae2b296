"""The main finding, the names of runs, and the classes that the viewer holds."""

import pandas as pd
import pytest

from pipeline.analysis.transfer import ScoreMatrix
from pipeline.experiments.metrics import METRICS
from pipeline.report.browser.names import grouped, run_names
from pipeline.report.browser.outcomes import FORGETTING, beating, main_finding
from pipeline.report.browser.viewer import most_forgotten
from pipeline.workflow.plan.study import Study


def ended(curve, verdict, beats=""):
    words = beating("visible" * bool(beats), beats)
    return {"curve": curve, "forgetting_words": FORGETTING[verdict], "beating_words": words}


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        (
            [
                ("A", "supported", "yes"),
                ("B", "contradicted", "no"),
                ("Fine-tuned classifier", "contradicted"),
            ],
            "A did not forget, while B and the fine-tuned classifier forgot. "
            "A ended above the visible surface, while B ended below it.",
        ),
        (
            [("A", "contradicted", "no"), ("B", "undecided", "no"), ("C", "leans supported")],
            "A forgot; B may or may not have forgotten; C seemed not to forget. "
            "A and B ended below the visible surface.",
        ),
        ([("Fine-tuned classifier", "contradicted")], "The fine-tuned classifier forgot."),
    ],
)
def test_the_main_finding_follows_the_verdicts(outcomes, expected):
    assert " ".join(main_finding([ended(*each) for each in outcomes])) == expected


def test_a_distance_that_beats_no_learning_ends_below_it():
    assert beating("visible", "yes", "lower") == "ended below the visible surface"


def test_every_run_has_a_readable_name_of_its_own(tmp_path):
    runs = {"sdfnet-mine": {"like": "sdfnet-vc-2.5d-single", "method": "er", "exemplars": 4}}
    study = Study.scan({"preset": "demo", "results": tmp_path, "runs": runs})
    names = {
        run.name: name for run, name in run_names([*study.figures.values()], study.settings).items()
    }
    assert not [name for name in names.values() if "(" in name.label]
    assert next(iter(names.values())) == ("sdfnet-mine", "Your runs")
    assert names["sdfnet-oc-2.5d-repeated"] == (
        "SDFNet OC, 2.5D, repeated exposures",
        "Shape from 2.5D",
    )
    assert names["classifier-single-icarl-80"].label == "Classifier, iCaRL, 80 exemplars"
    groups = grouped(
        run_names([study.figures[f] for f in ("fig16", "fig14", "fig4")], study.settings)
    )
    assert list(groups) == ["Shape from 2.5D", "Classifying images"]
    assert [run.exemplars for run in groups["Classifying images"][:3]] == [80, 160, 320]


def test_the_most_forgotten_classes_are_those_that_fell_furthest():
    finals = pd.Series({"a": 0.4, "b": 0.1, "c": 0.6, "d": 0.45, "e": 0}).rename_axis("class")
    values = pd.DataFrame({0: 0, 1: 0.5, 2: finals})
    taught = dict.fromkeys("abcd", 1) | {"e": 2}
    matrix = ScoreMatrix(values, (tuple("abcd"), ("e",)), taught, METRICS["iou"])
    assert most_forgotten(matrix) == ["b", "a"]
