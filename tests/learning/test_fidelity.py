"""The paper preset against the authors' choices, by other libraries' code or by hand."""

import numpy as np
import pytest
import torch
import torchvision
from torch import nn

from pipeline.experiments.runs import PaperRuns, trains_as_released
from pipeline.learning import inputs
from pipeline.learning.networks.decoders import PlaneDecoder
from pipeline.learning.optimisers import make_optimiser
from pipeline.learning.tasks import TASKS
from pipeline.settings.load import load_settings

PAPER = PaperRuns(load_settings({"preset": "paper"}))


def task_of(run):
    return TASKS[run.task](run, None, list("abc"), PAPER.settings.scoring)


def spreads(module):
    return [m.weight.std().item() for m in module.modules() if isinstance(m, nn.Conv2d)]


def test_the_resnet_starts_as_torchvisions_does():
    theirs = torchvision.models.resnet18()
    rgb, sketch = (task_of(PAPER.field("sdfnet", i, "single")).network() for i in ("rgb", "2.5d"))
    assert spreads(rgb) == pytest.approx(spreads(theirs), rel=0.05)
    theirs.conv1 = nn.Conv2d(4, 64, 7)
    assert spreads(sketch) == pytest.approx(spreads(theirs), rel=0.05)


def test_the_planes_unet_starts_by_xavier():
    unet = task_of(PAPER.field("convsdfnet", "points", "single")).network().encoder.unet
    assert unet.down[0][0].weight.std().item() == pytest.approx((2 / (9 * 576)) ** 0.5, rel=0.02)
    assert not unet.down[0][0].bias.any()


def test_the_planes_corners_are_its_outer_cells_centres():
    decoder, found = PlaneDecoder(PAPER.settings.convnet.but(code=1, width=1)), []
    decoder.conditions[0].register_forward_pre_hook(lambda module, given: found.append(given[0]))
    columns = torch.arange(64.0).expand(1, 1, 64, 64)
    decoder(columns, torch.tensor([[[x, 0, 0] for x in (-0.8, -0.55, 0.275, 0.55)]]))
    assert found[0].flatten().tolist() == pytest.approx([0, 0, 47.25, 63], abs=1e-4)


def test_adam_steps_as_it_would_on_the_authors_summed_sdf_loss():
    task = task_of(PAPER.field("convsdfnet", "points", "single"))
    ours, theirs = (nn.ParameterList([torch.zeros(3)]) for _ in range(2))
    ours[0].grad = torch.tensor([1e-12, 1e-10, 1e-3])
    theirs[0].grad = 2048 * ours[0].grad
    make_optimiser(task.recipe, ours, task.loss_scale).step()
    torch.optim.Adam(theirs.parameters()).step()
    torch.testing.assert_close(ours[0], theirs[0], atol=0, rtol=1e-5)
    assert task_of(PAPER.field("occnet", "rgb", "single")).loss_scale == 1


@pytest.mark.parametrize(
    ("model", "predicted"), [("sdfnet", [0, 0.002, 0.004, 1, -1]), ("occnet", [1, 0, -0.1, -9, 9])]
)
def test_checkpoints_are_chosen_by_iou(model, predicted):
    task, sdf = task_of(PAPER.field(model, "rgb", "single")), torch.tensor([[-1, 0.003, 0, 1, 1]])
    batch = {"input": None, "points": None, "sdf": sdf}
    assert task.recipe.scored == "best"
    assert task.validation_score(lambda *_: torch.tensor([predicted]), batch) == 2 / 4


def test_the_classifiers_augmentation_by_hand():
    pictures, mean = torch.full((4, 3, 224, 224), 0.6), inputs.IMAGENET_MEAN[0]
    kinds = [[0.1, 1, 0.9], [0.5, 1, 0.9], [0.9, 0, 0.9], [0.5, 0.5, 0.1]]
    draws = torch.tensor([[0, 0, 0, *kind] for kind in kinds], dtype=torch.float32)
    red = inputs.augmented_as_e2e(pictures, draws)[:, 0] * inputs.IMAGENET_DEVIATION[0] + mean
    assert red[:, 0, 0].tolist() == pytest.approx([0.6 + 63 / 255, 0.6, mean + 0.2 * 0.115, mean])
    assert red[3, :6, 100].tolist() == pytest.approx([mean] * 4 + [0.6] * 2)


def test_the_image_autoencoder_is_the_authors_size_and_sees_plain_images():
    task, pictures = task_of(PAPER.image_autoencoder("single")), torch.rand(2, 32, 32, 3) * 255
    doubling = [m for m in task.network().modules() if isinstance(m, nn.ConvTranspose2d)]
    assert [(m.kernel_size, m.stride) for m in doubling] == [((2, 2), (2, 2))] * 4
    batch = task.prepare({"rgb": pictures, "draws": torch.rand(2, 5)})
    torch.testing.assert_close(batch["input"], pictures.permute(0, 3, 1, 2) / 255)


def test_the_proxy_classifier_averages_raw_features(trainer_of):
    trainer = trainer_of("nearest-mean-shape")
    first, second = trainer.task.labels
    trainer.method.memory.exemplars = {
        n: trainer.task.data.items(n, "train")[:2] for n in (first, second)
    }
    trainer.features = lambda items: torch.tensor([[30.0, 0], [0, 40], [0, 1], [0, 1]])
    trainer.network.encoder = nn.Identity()
    cosines = trainer.method.predictor()(torch.tensor([[1.0, 0]]))
    np.testing.assert_allclose(cosines, [[0.6, 0]], atol=1e-6)


def test_icarl_averages_its_loss_over_the_classes_seen(trainer_of):
    run = "classifier-single-icarl-4"
    trainer, losses = trainer_of(run), []
    trainer.fit = lambda items, loss: losses.append(loss)
    trainer.advance()
    batch = trainer.batch(trainer.exposure.items, np.random.default_rng(0))
    assert losses[0](lambda x: torch.zeros(len(x), 4), batch).item() == pytest.approx(np.log(2))


def test_no_run_of_the_paper_preset_is_taken_for_one_that_was_trained_differently():
    runs = [PAPER.field("sdfnet", "rgb", "single"), PAPER.classifier("yass")]
    assert not any(map(trains_as_released, [*runs, PAPER.image_autoencoder("single")]))
    assert trains_as_released(PaperRuns(load_settings({})).field("sdfnet", "rgb", "single"))
