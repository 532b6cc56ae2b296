import math

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

from pipeline.geometry.camera import back_project
from pipeline.learning import inputs
from pipeline.learning.data import stack
from pipeline.learning.evaluation import score_exposure
from pipeline.learning.exposure import Exposure
from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS
from pipeline.learning.tasks.logits import logit_distance
from pipeline.learning.tasks.shapes import TURNS

OVERFITS = {
    "sdfnet-vc-2.5d-single": ("fscore@5", 0.75),
    "sdfnet-oc-rgb-core": ("fscore@5", 0.75),
    "pixelsdf-vc-2.5d-single": ("fscore@5", 0.75),
    "pixelsdf-vc-rgb-single": ("fscore@5", 0.75),
    "occnet-vc-2.5d-single": ("fscore@10", 0.7),
    "sdfnet-vc-points-single": ("fscore@5", 0.75),
    "convsdfnet-vc-points-single": ("fscore@5", 0.75),
    "convoccnet-vc-points-single": ("fscore@10", 0.7),
    "autoencoder-vc-points-single": ("fscore@10", 0.7),
    "uresnet-depth-normals-single": ("normal_accuracy", 0.9),
    "uresnet-depth-core": ("depth_accuracy", 0.9),
    "uresnet-silhouette-single": ("iou", 0.9),
    "autoencoder-images-single": ("ssim", 0.8),
    "classifier-single-fine-tuning": ("accuracy", 1),
    "nearest-mean-shape": ("accuracy", 1),
}


def test_every_task_is_overfitted_here(trainer_of):
    assert {trainer_of.runs[name].task for name in OVERFITS} == set(TASKS)


@pytest.mark.parametrize("run", OVERFITS)
def test_a_task_overfits_two_samples(trainer_of, run):
    rate = 0.003 if run == "autoencoder-images-single" else 0.01  # it has no batch norm
    every_point = {"trained_share": 1} if run.startswith("pixelsdf") else {}
    trainer = trainer_of(run, epochs=300, learning_rate=rate, **every_point)
    task, (metric, least) = trainer.task, OVERFITS[run]
    task.scoring = task.scoring.but(resolution=16)
    classes = ("airplane", "car") if "car" in task.labels else tuple(task.labels)
    items = [task.data.items(name, "train")[0] for name in classes]
    fixed = {item: task.sample(item, None) for item in items}
    if "sdf" in fixed[items[0]]:
        for item in items:
            fixed[item] |= {name: task.data.read("sdf", item, name) for name in ("points", "sdf")}
    task.sample = lambda item, rng: fixed[item]

    before = score_exposure(trainer, items).values[metric].mean()
    trainer.exposures, exposure = (classes,), Exposure(1, classes, classes, items)
    trainer.teach(exposure)
    after = score_exposure(trainer, items).values[metric].mean()
    assert before < least <= after


@pytest.mark.parametrize("run", OVERFITS)
def test_a_task_trains_in_mixed_precision(trainer_of, run):
    exact, mixed = (
        trainer_of(run, hardware=Hardware(precision=p), epochs=2) for p in ("float32", "bfloat16")
    )
    for trainer in (exact, mixed):
        trainer.advance()
    for a, b in zip(*(c.network.parameters() for c in (exact, mixed)), strict=True):
        assert b.dtype == torch.float32
        torch.testing.assert_close(a, b, atol=0.05, rtol=0)


def test_the_stored_view_lies_on_the_targets_surface(trainer_of):
    """From the files on disk, through turns and mirrors, to the tensors that the loss compares."""
    trainer = trainer_of("sdfnet-vc-2.5d-single", queries=1024, turns=True)
    data = trainer.task.data
    items = [item for name in trainer.task.labels for item in data.items(name, "train")]
    rng = np.random.default_rng(0)
    batch = trainer.task.prepare(
        Hardware().send(stack([trainer.task.sample(i, rng) for i in items]))
    )
    for row, item in enumerate(items):
        seen, pose = batch["input"][row].permute(1, 2, 0).numpy(), batch["pose"][row].numpy()
        depth = np.where(seen[..., 3] < 0, seen[..., 3] + trainer.task.recipe.background_depth, 0)
        surface = KDTree(data.read("sdf", item, "surface_points") @ pose.T)
        distances, nearest = surface.query(back_project(depth)[depth > 0])
        assert np.median(distances) < 0.025
        normals = data.read("sdf", item, "surface_normals")[nearest] @ pose.T
        assert np.median(np.abs((normals * 2 * seen[depth > 0, :3]).sum(1))) > 0.95
        gaps = surface.query(batch["points"][row])[0] - batch["sdf"][row].abs().numpy()
        assert np.abs(gaps).mean() < 0.015


def test_object_centred_targets_are_not_turned(trainer_of):
    trainer = trainer_of("sdfnet-oc-2.5d-single")
    item = trainer.task.data.items("chair", "train")[0]
    ((_, batch),) = trainer.batches([item])
    np.testing.assert_array_equal(
        batch["points"][0], trainer.task.data.read("sdf", item, "points")[:128]
    )


def test_field_losses_by_hand(trainer_of):
    batch = {"input": None, "points": None, "sdf": torch.tensor([[0.002, -0.01, 0.5]])}
    sdfnet, occnet = (trainer_of(f"{model}-vc-2.5d-single").task for model in ("sdfnet", "occnet"))
    assert sdfnet.loss(lambda *_: torch.zeros(1, 3), batch) == pytest.approx(
        (0.008 + 0.04 + 0.5) / 3
    )
    logits = torch.full((1, 3), math.log(3))  # probability 0.75
    expected = -(2 * math.log(0.75) + math.log(0.25)) / 3
    assert occnet.loss(lambda *_: logits, batch) == pytest.approx(expected)


def test_a_render_is_laid_over_its_background():
    rgba = torch.tensor([255, 0, 0, 51], dtype=torch.uint8).expand(1, 4, 4, 4)
    background = torch.tensor([0, 0, 255], dtype=torch.uint8).expand(1, 4, 4, 3)
    picture = inputs.picture({"rgba": rgba, "background": background}, 2)
    assert picture[0, :, 0, 0].tolist() == pytest.approx([0.2, 0, 0.8])


def test_crop_and_flip_by_hand():
    picture = torch.arange(1.0, 65).view(1, 1, 8, 8)
    moved = inputs.cropped_and_flipped(picture, torch.tensor([[3.5 / 9, 5.5 / 9, 0.9]]))
    assert moved[0, 0, :2].tolist() == [[0] * 8, [0, 8, 7, 6, 5, 4, 3, 2]]
    assert torch.equal(
        inputs.cropped_and_flipped(picture, torch.tensor([[0.5, 0.5, 0.1]])), picture
    )


def test_turns_are_numpys_rotations_and_mirror_images():
    pictures = torch.arange(8 * 2 * 25.0).view(8, 2, 5, 5)
    turned = inputs.turned(pictures, torch.from_numpy(TURNS).flatten(0, 1))
    for n, picture in enumerate(pictures.numpy()):
        mirrored = picture[..., ::-1] if n % 2 else picture
        np.testing.assert_array_equal(turned[n], np.rot90(mirrored, n // 2, axes=(1, 2)))


@pytest.mark.parametrize(
    ("targets", "temperature", "distance", "gradient"),
    [
        ([1, -3, -math.inf], None, (1 + 9) / 2, [-1, 3, 0]),
        # Softened, the targets are 3/4 and 1/4, and the outputs 1/2 each.
        ([math.log(9), 0, -math.inf], 2, 0.75 * math.log(3) - math.log(2), [-1 / 8, 1 / 8, 0]),
        ([math.log(9), -math.inf, -math.inf], 2, 0.75 * math.log(3) - math.log(2), [-1 / 8, 0, 0]),
    ],
)
def test_logit_distances_by_hand(targets, temperature, distance, gradient):
    logits = torch.tensor([[0, 0, 5, -math.inf]], requires_grad=True)
    found = logit_distance(logits, torch.tensor([[*targets, -math.inf]]), temperature)
    found.backward()
    assert found.item() == pytest.approx(distance)
    assert logits.grad[0].tolist() == pytest.approx([*gradient, 0])


def test_the_distance_of_maps_counts_the_object_alone(trainer_of):
    task = trainer_of("uresnet-depth-normals-single").task
    outputs = torch.tensor([[1.0, 9], [2, 9], [0, 9], [3, 9]]).view(1, 4, 1, 2)
    batch = {"silhouette": torch.tensor([1.0, 0]).view(1, 1, 1, 2)}
    assert task.distance(outputs, torch.zeros_like(outputs), batch) == 1 + 4 + 0 + 9
