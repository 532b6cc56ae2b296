import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from pipeline.analysis import features
from pipeline.analysis.features import class_probe, rbf_cka, visual_feature_probe


def normal(seed, *shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def test_cka_in_blocks_equals_its_definition(monkeypatch):
    monkeypatch.setattr(features, "BLOCK", 16)
    x = normal(0, 50, 6)
    y = x[:, :3].square() + normal(1, 50, 3) / 2
    centring = np.eye(50) - 1 / 50
    k, m = (
        centring @ np.exp(-(squareform(d) ** 2) / (2 * np.median(d) ** 2)) @ centring
        for d in (pdist(x), pdist(y))
    )
    expected = (k * m).sum() / np.sqrt((k * k).sum() * (m * m).sum())
    assert rbf_cka(x, y) == pytest.approx(expected, abs=1e-6)


@given(st.integers(0, 99), st.floats(0.01, 100))
def test_cka_ignores_rotation_scale_and_offset_but_not_stretching(seed, scale):
    x, y = normal(seed, 60, 5), normal(seed + 100, 60, 4)
    moved = scale * (x @ torch.linalg.qr(normal(seed, 5, 5)).Q + 3)
    assert rbf_cka(x, moved) == pytest.approx(1, abs=1e-5)
    assert rbf_cka(y, moved) == pytest.approx(rbf_cka(x, y), abs=1e-5)
    assert rbf_cka(x, x * torch.tensor([20, 1, 1, 1, 1])) < 0.9
    assert rbf_cka(x, y) < 0.4


def test_a_class_probe_finds_only_what_is_linear():
    x = normal(0, 1000, 4)
    for labels, low, high in (((x[:, 0] > x[:, 1]), 0.97, 1), (x[:, 0] * x[:, 1] > 0, 0.3, 0.65)):
        labels = labels.long()
        assert low <= class_probe(x[:500], labels[:500], x[500:], labels[500:]) <= high


def test_visual_features_are_read_from_a_rotation_and_not_from_noise():
    oracle = normal(0, 1000, 6) + 1
    rotated, noise = oracle @ torch.linalg.qr(normal(1, 6, 6)).Q, normal(2, 1000, 6)
    assert visual_feature_probe(rotated[:500], oracle[:500], rotated[500:], oracle[500:]) > 0.97
    assert visual_feature_probe(noise[:500], oracle[:500], noise[500:], oracle[500:]) < 0.55
