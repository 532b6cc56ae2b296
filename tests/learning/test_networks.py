import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from pipeline.errors import UserError
from pipeline.experiments.runs import PaperRuns
from pipeline.learning.muon import Muon
from pipeline.learning.networks import recomputation
from pipeline.learning.networks.clouds import PlaneEncoder, PointNet
from pipeline.learning.networks.decoders import ConditionalDecoder, FieldNetwork, PlaneDecoder
from pipeline.learning.networks.norms import ConditionalNormReLU
from pipeline.learning.networks.resnet import ResNet
from pipeline.learning.tasks import TASKS
from pipeline.settings.load import load_settings
from pipeline.settings.recipes import FieldRecipe, PlaneRecipe, ResNetSize

PAPER = PaperRuns(load_settings({"preset": "paper"}))
RESNET18, RESNET34 = 11_176_512, 21_284_672
"""Parameters of the published networks, less their classifier."""


def built(run):
    return TASKS[run.task](run, None, list("abc"), PAPER.settings.scoring).network()


def size(module):
    return sum(parameter.numel() for parameter in module.parameters())


def shapes(module, kind):
    return [tuple(m.weight.shape) for m in module.modules() if isinstance(m, kind)]


@pytest.mark.parametrize("model", ["sdfnet", "occnet"])
def test_paper_networks_from_a_view(model):
    for input, extra in (("rgb", 0), ("2.5d", 64 * 7 * 7)):
        network = built(PAPER.field(model, input, "single"))
        resnet, code = network.encoder
        assert (size(resnet), code.out_features) == (RESNET18 + extra, 256)
        assert shapes(network.decoder.layers, nn.Linear) == [(256, 256)] * 10
        assert len(network.decoder.norms) == 11
        assert shapes(network.decoder.lift, nn.Linear) == [(256, 3)]


def test_paper_networks_from_a_cloud():
    plain = built(PAPER.field("sdfnet", "points", "single"))
    assert (len(plain.encoder.blocks), plain.encoder.out.out_features) == (5, 512)
    assert shapes(plain.decoder.layers, nn.Linear) == [(512, 512)] * 10

    conv = built(PAPER.field("convoccnet", "points", "single"))
    assert conv.encoder.cells == 64
    assert [level[0].out_channels for level in conv.encoder.unet.down] == [64, 128, 256, 512, 1024]
    assert (conv.encoder.unet.down[0][0].in_channels, len(conv.decoder.blocks)) == (512, 5)
    assert conv.encoder.side == conv.decoder.side == 1.1

    autoencoder = built(PAPER.cloud_autoencoder())
    assert [rows for rows, _ in shapes(autoencoder.decoder, nn.Linear)] == [512, 1024, 1024, 6144]


def test_paper_networks_from_a_picture():
    uresnet = built(PAPER.maps("single", "depth", "normals"))
    outputs = uresnet(torch.zeros(2, 3, 224, 224))
    assert size(uresnet.encoder) == RESNET18
    assert [tuple(o.shape) for o in outputs.values()] == [(2, 1, 224, 224), (2, 3, 224, 224)]

    autoencoder = built(PAPER.image_autoencoder("single"))
    assert shapes(autoencoder, nn.Conv2d) == [(16, 3, 3, 3)] + [(16, 16, 3, 3)] * 3
    assert len(shapes(autoencoder, nn.ConvTranspose2d)) == 4

    assert size(built(PAPER.classifier("yass")).encoder) == RESNET34
    assert size(built(PAPER.render_classifier("gdumb")).encoder) == RESNET18


def test_imagenet_weights_load_whole_or_not_at_all(tmp_path):
    source, path = ResNet(ResNetSize(blocks=(1, 1, 1, 1))), tmp_path / "weights.safetensors"
    save_file(source.state_dict() | {"fc.bias": torch.zeros(1000)}, path)
    copy = ResNet(source.size)
    copy.load_imagenet(path)
    assert torch.equal(copy.layer4[0].conv2.weight, source.layer4[0].conv2.weight)
    with pytest.raises(UserError, match=r"blocks \[2, 2, 2, 2\]"):
        ResNet(ResNetSize()).load_imagenet(path)


def randomised(module):
    torch.manual_seed(0)
    for parameter in module.parameters():
        nn.init.normal_(parameter, std=0.3)
    return module


def test_a_field_does_not_depend_on_the_other_queries():
    decoder = randomised(ConditionalDecoder(FieldRecipe(code=4, width=8, blocks=2, waves=3)))
    code, points = torch.randn(3, 4), torch.randn(3, 500, 3)
    for _ in range(200):
        trained = decoder(code, points)
    whole = decoder.eval()(code, points)
    chunks = torch.cat([decoder(code[:1], chunk) for chunk in points[:1].split(7, dim=1)], dim=1)
    torch.testing.assert_close(chunks, whole[:1])
    torch.testing.assert_close(decoder(code[:1], points[0].view(5, 100, 3)).flatten(), whole[0])
    assert decoder(code, points[:, :0]).shape == (3, 0)
    torch.testing.assert_close(whole, trained, atol=0.01, rtol=0.01)


def test_mixed_precision_keeps_the_ends_of_a_decoder_in_float32():
    decoder, seen = ConditionalDecoder(FieldRecipe(code=4, width=8, blocks=1)), []
    for layer in (decoder.lift.linear, decoder.layers[0], decoder.out):
        layer.register_forward_hook(lambda module, inputs, output: seen.append(output.dtype))
    with torch.autocast("cpu", torch.bfloat16):
        decoder(torch.randn(2, 4), torch.randn(2, 5, 3))
    assert seen == [torch.float32, torch.bfloat16, torch.float32]


def test_pointnet_ignores_the_order_of_points():
    pointnet, cloud = randomised(PointNet(8, 3)), torch.rand(2, 50, 3)
    torch.testing.assert_close(pointnet(cloud), pointnet(cloud[:, torch.randperm(50)]))


def test_recomputing_changes_no_gradient(monkeypatch):
    recipe = PlaneRecipe(code=4, width=4, blocks=2, plane=4, levels=2, filters=4)
    network = randomised(FieldNetwork(PlaneEncoder(recipe), PlaneDecoder(recipe)))
    points, calls, gradients = torch.rand(2, 30, 3) - 0.5, [], []
    network.decoder.blocks[0].register_forward_pre_hook(lambda *_: calls.append(1))
    for limit in (torch.inf, 0):
        monkeypatch.setattr(recomputation, "memory_limit", limit)
        gradients.append(torch.autograd.grad(network(points, points).sum(), network.parameters()))
    assert len(calls) == 3
    torch.testing.assert_close(*gradients)


def test_a_query_finds_the_cell_that_its_neighbours_were_pooled_into():
    recipe = PlaneRecipe(code=4, width=4, blocks=1, plane=8, levels=1, align_corners=False)
    encoder, decoder = PlaneEncoder(recipe), PlaneDecoder(recipe)
    encoder.unet, found = nn.Identity(), []
    decoder.conditions[0].register_forward_pre_hook(lambda module, inputs: found.append(inputs[0]))
    x, z = recipe.side * 2.5 / 8, -recipe.side * 0.5 / 8
    plane = encoder(torch.tensor([[[x, 0.3, z]]]))
    decoder(plane, torch.tensor([[[x, -0.2, z], [z, 0.3, x]]]))
    torch.testing.assert_close(found[0][0, 0], plane.sum((2, 3))[0])
    assert plane.abs().sum() > 0 == found[0][0, 1].abs().sum()


def test_muon_steps_along_the_orthogonal_factor_of_the_gradient():
    torch.manual_seed(0)
    matrix, vector = nn.Parameter(torch.zeros(25, 12)), nn.Parameter(torch.zeros(3))
    optimiser = Muon([matrix, vector], weight_decay=0)
    matrix.grad, vector.grad = torch.randn(25, 12) * torch.linspace(1, 9, 12), torch.ones(3)
    u, _, v = torch.linalg.svd(matrix.grad, full_matrices=False)
    optimiser.step()
    assert torch.cosine_similarity(-matrix.flatten(), (u @ v).flatten(), dim=0) > 0.97
    assert torch.linalg.svdvals(matrix / 0.001).tolist() == pytest.approx([1] * 12, abs=0.35)
    assert vector.tolist() == pytest.approx([-0.001] * 3)


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 0.001), (True, 0.1)])
def test_muon_takes_four_newton_schulz_steps_on_each_matrix(bfloat16, tolerance):
    torch.manual_seed(0)
    sizes = [(16, 40), (40, 16), (16, 16), (16, 5, 3, 3), (24, 300)]
    weights = [nn.Parameter(torch.zeros(size)) for size in sizes]
    expected = []
    for weight, size in zip(weights, [1e-6, 1, 1, 100, 1], strict=True):
        u, values, v = torch.linalg.svd(torch.randn_like(weight).flatten(1), full_matrices=False)
        values = torch.logspace(0, -2.5, len(values))
        weight.grad = (size * u * values @ v).view_as(weight)
        values /= values.norm()
        for _ in range(4):
            values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
        expected.append(-0.0002 * max(len(u), v.shape[1]) ** 0.5 * u * values @ v)
    with torch.autocast("cpu", enabled=bfloat16):
        Muon(weights, weight_decay=0).step()
    for weight, truth in zip(weights, expected, strict=True):
        assert (weight.flatten(1) - truth).norm() < tolerance * truth.norm()


def test_conditional_norm_has_the_values_and_gradients_of_torchs_batch_norm():
    torch.manual_seed(0)
    x, scale, shift = (torch.randn(*n, 3, 8).add(1).requires_grad_() for n in ([20], [], []))
    ours, theirs = ConditionalNormReLU(8), nn.BatchNorm1d(8, affine=False)
    results = ours(x, scale, shift), (theirs(x.mT).mT * scale + shift).relu()
    above = torch.randn_like(x)
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(r, (x, scale, shift), above) for r in results))
    torch.testing.assert_close(ours.running_var, theirs.running_var)
