import numpy as np
import pandas as pd
import pytest

from pipeline.analysis.moments import first_exposures
from pipeline.analysis.transfer import ScoreMatrix
from pipeline.experiments.metrics import metric_named


@pytest.fixture(scope="session")
def matrix():
    """From each class's scores at exposure 0, 1, ..., or a list of them for each of its items.

    An exposure is a string of one-letter classes.
    """

    def make(exposures, metric="iou", turn_ends=(), blind=None, **classes):
        rows = {
            (name, str(number)): row
            for name, scores in classes.items()
            for number, row in enumerate(np.atleast_2d(np.array(scores, float)))
        }
        index = pd.MultiIndex.from_tuples(rows, names=["class", "id"])
        values, exposures = pd.DataFrame(rows.values(), index), tuple(map(tuple, exposures))
        taught = first_exposures(exposures) | dict(turn_ends)
        control = None if blind is None else pd.Series(blind, index)
        return ScoreMatrix(values, exposures, taught, metric_named(metric, {}), control)

    return make
