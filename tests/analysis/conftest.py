import numpy as np
import pandas as pd
import pytest

from pipeline.analysis.moments import taught_exposures
from pipeline.analysis.transfer import ScoreMatrix
from pipeline.experiments.metrics import metric_named
from pipeline.experiments.runs import Run
from pipeline.experiments.schedules import Schedule
from pipeline.settings.recipes import ViewRecipe


@pytest.fixture(scope="session")
def matrix():
    """From each class's scores at exposure 0, 1, ..., or a list of them for each of its items.

    An exposure is a string of one-letter classes.
    """

    def make(exposures, metric="iou", kind="single", blind=None, **classes):
        rows = {
            (name, str(number)): row
            for name, scores in classes.items()
            for number, row in enumerate(np.atleast_2d(np.array(scores, float)))
        }
        index = pd.MultiIndex.from_tuples(rows, names=["class", "id"])
        values, exposures = pd.DataFrame(rows.values(), index), tuple(map(tuple, exposures))
        taught = taught_exposures(Run("", "", ViewRecipe(), Schedule(kind)), exposures)
        control = None if blind is None else pd.Series(blind, index)
        return ScoreMatrix(values, exposures, taught, metric_named(metric, {}), control)

    return make
