import math

import numpy as np
import pytest

from pipeline.analysis.transfer import ScoreMatrix

#                   a     b     c     held out
VALUES = np.array([[0.05, 0.10, 0.00, 0.01],
                   [0.50, 0.20, 0.10, 0.11],
                   [0.40, 0.60, 0.30, 0.21],
                   [0.45, 0.70, 0.80, 0.31]])  # fmt: skip
MATRIX = ScoreMatrix(VALUES, ("a", "b", "c", "d"), (("a",), ("b",), ("c",)))


def test_transfer_by_hand():
    assert MATRIX.backward_transfer == pytest.approx(((0.45 - 0.50) + (0.70 - 0.60)) / 2)
    assert MATRIX.forward_transfer == pytest.approx(((0.20 - 0.10) + (0.30 - 0.00)) / 2)
    assert MATRIX.final == pytest.approx(0.65)


def test_curves_by_hand():
    np.testing.assert_allclose(MATRIX.curve("seen"), [np.nan, 0.5, 0.5, 0.65])
    np.testing.assert_allclose(MATRIX.curve("future"), [0.05, 0.15, 0.3, np.nan])
    np.testing.assert_allclose(MATRIX.curve("held-out"), VALUES[:, 3])
    np.testing.assert_allclose(MATRIX.curve("all"), [0.04, 0.2275, 0.3775, 0.565])


def test_a_repeated_class_counts_from_its_first_exposure():
    matrix = ScoreMatrix(VALUES[:, :2], ("a", "b"), (("a",), ("a", "b"), ("b",)))
    assert matrix.backward_transfer == pytest.approx(0.025)
    assert matrix.forward_transfer == pytest.approx(0.1)


def test_transfer_is_undefined_for_one_exposure():
    matrix = ScoreMatrix.of([(0, "a", 0.1), (1, "a", 0.6), (1, "b", 0.2)], (("a", "b"),))
    assert matrix.final == pytest.approx(0.4)
    assert math.isnan(matrix.backward_transfer)
    assert math.isnan(matrix.forward_transfer)


def test_a_class_without_scores_is_left_out():
    matrix = ScoreMatrix(VALUES[:, [0, 2]], ("a", "c"), MATRIX.exposures)
    assert matrix.curve()[1:] == pytest.approx([0.5, 0.4, 0.625])
