import numpy as np
import pytest
import torch
import trimesh
from scipy.spatial import KDTree
from skimage.metrics import structural_similarity

from pipeline.corpus.views import object_poses
from pipeline.geometry.depth import relative_depth
from pipeline.learning.metrics import depth_accuracy, iou, normal_accuracy, scaled_ssim
from pipeline.learning.tasks.clouds import chamfer_loss
from pipeline.render.sketch import render_sketches


def row(*values):
    return torch.tensor(values).view(1, 1, 1, -1)


def test_depth_accuracy_by_hand():
    predicted, truth = row(1.24, 1.26, 0.81, 0.79, -1.0, 9.0), row(1.0, 1, 1, 1, 1, 0)
    assert depth_accuracy(predicted, truth, truth > 0).item() == pytest.approx(2 / 5)


def test_normal_accuracy_by_hand():
    angles = torch.deg2rad(row(25.0, 27.0, 180.0, 0.0))  # the limit is 25.8 degrees
    predicted = 3 * torch.cat([angles.sin(), 0 * angles, angles.cos()], dim=1)
    truth = torch.tensor([0.0, 0, 1]).view(1, 3, 1, 1).expand(1, 3, 1, 4)
    assert normal_accuracy(predicted, truth, row(1, 1, 1, 0) > 0).item() == pytest.approx(1 / 3)


def test_iou_by_hand():
    assert iou(row(1, 1, 1, 0, 0) > 0, row(0, 1, 1, 1, 0) > 0).item() == 0.5


def test_ssim_is_scikit_images():
    rng = np.random.default_rng(0)
    first = rng.random((3, 3, 32, 32))
    second = (first + rng.normal(size=first.shape) * [[[[0.02]]], [[[0.2]]], [[[2]]]]).clip(0, 1)
    options = {"data_range": 1}
    expected = [
        (1 + structural_similarity(a, b, channel_axis=0, **options)) / 2
        for a, b in zip(first, second, strict=True)
    ]
    found = scaled_ssim(torch.tensor(first).float(), torch.tensor(second).float())
    assert found.numpy() == pytest.approx(expected, abs=1e-4)


def test_the_chamfer_loss_is_scipys():
    a, b = np.random.default_rng(0).random((2, 100, 3), dtype=np.float32)
    expected = KDTree(a).query(b[:70])[0].mean() + KDTree(b[:70]).query(a)[0].mean()
    found = chamfer_loss(torch.tensor(a)[None], torch.tensor(b[:70])[None])
    assert found.item() == pytest.approx(expected, rel=1e-4)


def test_relative_depth_by_hand():
    assert relative_depth(np.array([0, 2, 2.5, 3])) == pytest.approx([0, 0.1, 0.55, 1])
    assert relative_depth(np.zeros(2)).tolist() == [0, 0]


def test_a_constant_scores_low_on_relative_depth_and_high_on_absolute():
    box = trimesh.creation.box((1, 0.3, 0.6))
    depth = render_sketches(box, object_poses("box", "1", 8), 64)["depth"]

    def best_constant(maps):
        truth = torch.tensor(np.array(maps))[:, None]
        constants = (torch.full_like(truth, value) for value in np.arange(0.1, 3, 0.02))
        return max(depth_accuracy(constant, truth, truth > 0).mean() for constant in constants)

    assert best_constant(depth) > 0.99
    assert best_constant([relative_depth(view) for view in depth]) < 0.45
