import json
from dataclasses import replace

import pytest
import timm
import torch
from safetensors.torch import load_file, save_file

from pipeline.errors import UserError
from pipeline.learning.inputs import standardised
from pipeline.learning.networks.encoders import TimmEncoder, image_encoder
from pipeline.learning.networks.resnet import ResNet
from pipeline.prediction.networks import load_network
from pipeline.settings.recipes import RESNET18, ResNetSize
from pipeline.store.checkpoints import load_checkpoint
from pipeline.store.weights import read_architecture, store_weights
from pipeline.workflow.jobs import downloads

RUNS = [
    "sdfnet-vc-2.5d-single",
    "pixelsdf-vc-rgb-single",
    "uresnet-depth-normals-single",
    "classifier-single-fine-tuning",
]


@pytest.fixture(scope="module")
def resnet18():
    try:
        return downloads.download_weights(RESNET18.weights)
    except UserError as error:
        if "Cannot download" in str(error):
            pytest.skip(str(error))
        raise


def stored(folder, name):
    """One of timm's own tiny models, as the workflow keeps it."""
    torch.manual_seed(0)
    model = timm.create_model(name).eval()
    save_file(model.state_dict(), folder / "model.safetensors")
    store_weights(folder / "model.safetensors", folder / "weights-0.safetensors", name)
    return model, folder / "weights-0.safetensors"


def test_our_resnet_with_the_real_weights_is_timms(resnet18):
    theirs = timm.create_model("resnet18").eval()
    theirs.load_state_dict(load_file(resnet18))
    theirs.reset_classifier(0)
    ours = image_encoder(RESNET18.but(architecture="resnet18"), 3, resnet18).eval()
    images = torch.randn(2, 3, 224, 224)
    assert isinstance(ours, ResNet)
    torch.testing.assert_close(ours(images), theirs(images), atol=1e-4, rtol=1e-4)


def test_pinned_weights_with_other_bytes_are_refused(resnet18, monkeypatch):
    revision, _ = downloads.PINS[RESNET18.weights]
    monkeypatch.setitem(downloads.PINS, RESNET18.weights, (revision, "0" * 64))
    with pytest.raises(UserError, match="wrong checksum"):
        downloads.download_weights(RESNET18.weights)


def test_a_model_is_given_pictures_on_its_own_scale(tmp_path):
    model, weights = stored(tmp_path, "test_vit")
    model.reset_classifier(0)
    pictures = torch.rand(2, 3, 160, 160)
    encoder = image_encoder(ResNetSize(input_size=160, weights="given"), 3, weights).eval()
    assert model.pretrained_cfg["mean"] == model.pretrained_cfg["std"] == (0.5, 0.5, 0.5)
    torch.testing.assert_close(encoder(standardised(pictures)), model(2 * pictures - 1))


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("name", ["test_vit", "test_efficientnet"])
@pytest.mark.parametrize("frozen", [False, True])
def test_a_timm_encoder_trains_resumes_and_loads(trainer_of, tmp_path, run, name, frozen):
    _, weights = stored(tmp_path, name)
    run = trainer_of.runs[run]
    size = run.encoder.but(weights=str(weights), frozen=frozen, input_size=40)

    def start():
        trainer = trainer_of(run, epochs=2)
        trainer.task.run = replace(run, recipe=trainer.task.recipe.but(encoder=size))
        trainer.task.recipe, trainer.task.imagenet_weights = trainer.task.run.recipe, weights
        trainer.reset()
        (encoder,) = (m for m in trainer.network.modules() if isinstance(m, TimmEncoder))
        return trainer, encoder

    (trainer, encoder), (restored, untrained) = start(), start()
    trainer.advance()
    trainer.save(tmp_path / "1.pt")
    pairs = zip(encoder.state_dict().values(), untrained.state_dict().values(), strict=True)
    assert all(torch.equal(*pair) for pair in pairs) == frozen
    assert any(".model." in key for key in load_checkpoint(tmp_path / "1.pt")["network"]) != frozen
    restored.restore(tmp_path / "1.pt")
    for network in (restored.network, load_network(tmp_path / "1.pt")):
        torch.testing.assert_close(network.state_dict(), trainer.network.state_dict())
    weights.unlink()
    if frozen:
        with pytest.raises(UserError, match=r"weights-0\.safetensors.*Copy that file beside it"):
            load_network(tmp_path / "1.pt")
    else:
        assert not load_network(tmp_path / "1.pt").training


def test_a_local_file_names_its_architecture_by_its_config_or_its_name(tmp_path):
    assert downloads._architecture(tmp_path / "resnet50.pth") == "resnet50"
    assert downloads._architecture(tmp_path / "mine.pth") is None
    config = {"architecture": "test_vit", "pretrained_cfg": {"tag": "r160_in1k"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert downloads._architecture(tmp_path / "model.safetensors") == "test_vit.r160_in1k"


def test_weights_of_another_model_are_refused_with_the_cure(tmp_path):
    torch.save(timm.create_model("test_vit").state_dict(), tmp_path / "mine.pth")
    store_weights(tmp_path / "mine.pth", weights := tmp_path / "w.safetensors", None)
    assert read_architecture(weights) is None
    with pytest.raises(UserError, match=r"encoder\.architecture"):
        image_encoder(ResNetSize(weights="mine.pth"), 3, weights)
    with pytest.raises(UserError, match="do not fit timm's test_resnet"):
        image_encoder(ResNetSize(weights="mine.pth", architecture="test_resnet"), 3, weights)
