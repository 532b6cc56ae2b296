"""How printed figures are laid out."""

from types import SimpleNamespace

import pandas as pd
from PIL import Image

from pipeline.analysis.transfer import ScoreMatrix
from pipeline.experiments.figures import Figure, panel
from pipeline.experiments.metrics import METRICS
from pipeline.experiments.runs import Run
from pipeline.experiments.schedules import Schedule
from pipeline.report.curves import learning_curves


def test_five_panels_wrap_into_rows_of_three(tmp_path):
    values = pd.DataFrame([[0, 0.5, 0.4], [0, 0.1, 0.6]], pd.Index(["a", "b"], name="class"))
    matrix = ScoreMatrix(values, (("a",), ("b",)), {"a": 1, "b": 2}, METRICS["iou"])
    results = SimpleNamespace(
        settings=SimpleNamespace(metrics={}),
        seeds=lambda *_: [matrix],
        context=lambda *_: pd.DataFrame(),
        provenance=lambda _: "",
    )
    shown = panel({"A": Run("a", "maps", None, Schedule("single"))}, metric="iou")
    for count in (3, 5):
        learning_curves(Figure("f", "F", panels=(shown,) * count), results, tmp_path / str(count))
    three, five = (Image.open(tmp_path / f"{count}.png") for count in (3, 5))
    assert five.size == (three.width, 2 * three.height)
    assert list(pd.read_csv(tmp_path / "5.csv")["mean"]) == [0.5, 0.5] * 5
