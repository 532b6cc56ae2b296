import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

from pipeline.analysis.shift import label_shift, mean_shift, wasserstein


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99), st.booleans())
def test_wasserstein_is_scipys(n, m, seed, ties):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(n, 5)), rng.exponential(size=(m, 5))
    if ties:
        first, second = first.round(), second.round()
    expected = [wasserstein_distance(a, b) for a, b in zip(first.T, second.T, strict=True)]
    assert wasserstein(first, second) == pytest.approx(expected)


def test_mean_shift_by_hand():
    outputs = [np.array([[0.0, 1], [2, 1]]), np.array([[1.0, 1]]), np.array([[4.0, 0]])]
    # The two steps move the points by (1, 0) and by (3, 1), and the outputs span 4.
    assert mean_shift(outputs) == pytest.approx((0.5 + 2) / 2 / 4)


def test_label_shift_is_the_shift_of_one_hot_labels():
    counts = [{"a": 10}, {"a": 2, "b": 10}, {"a": 2, "b": 2, "c": 7}]
    one_hot = [np.repeat(np.eye(3), [c.get(name, 0) for name in "abc"], axis=0) for c in counts]
    assert label_shift(counts, "abc") == pytest.approx(mean_shift(one_hot))
    assert label_shift([{"a": 5}, {"b": 9}], "abcd") == 2 / 4
