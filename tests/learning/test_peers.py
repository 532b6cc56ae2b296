"""Our networks take short cuts. Their values and gradients are those of the plain peers."""

from dataclasses import replace

import pytest
import torch

from benchmarks.models import MODELS
from benchmarks.peers import peer_loss, peer_network
from pipeline.experiments.runs import PaperRuns
from pipeline.learning.hardware import Hardware
from pipeline.learning.tasks import TASKS
from pipeline.settings.load import load_settings

PAPER = PaperRuns(load_settings({"preset": "paper"}))
SMALL = {"code": 16, "width": 12, "blocks": 2, "cloud": 50, "plane": 4, "levels": 3, "filters": 4}


def small_task(model):
    run = MODELS[model](PAPER)
    changes = {key: value for key, value in SMALL.items() if hasattr(run.recipe, key)}
    if run.encoder:
        changes["encoder"] = run.encoder.but(width=4, blocks=(2, 1, 1), weights=None)
    task = TASKS[run.task](replace(run, recipe=run.recipe.but(**changes)), None, "abc", None)
    task.classes_seen = 3
    return task


def random_batch(run, side):
    def maps(channels):
        return torch.rand(3, channels, side, side)

    given = torch.rand(3, 50, 3) - 0.5 if run.input == "points" else maps(3 + (run.input == "2.5d"))
    queries = {"points": torch.rand(3, 40, 3) * 1.2 - 0.6, "sdf": torch.randn(3, 40) / 20}
    targets = {"depth": maps(1), "normals": maps(3), "silhouette": maps(1), "target": given}
    return {"input": given, "label": torch.arange(3)} | queries | targets


def under_the_peers_names(network):
    """Our parameters, or functions of them, so that gradients flow back from the peer."""
    found = {name.replace("lift.linear", "lift"): p for name, p in network.named_parameters()}
    decoder = getattr(network, "decoder", None)
    if not hasattr(decoder, "modulation"):
        return found
    ours = {"lift.weight": found["decoder.lift.weight"][..., None]}
    ours["lift.bias"] = found["decoder.lift.bias"]
    layers = [*decoder.layers, decoder.out]
    weights = decoder.modulation.weight.view(2, len(layers), -1, SMALL["code"], 1)
    biases = decoder.modulation.bias.view(2, len(layers), -1)
    for i, layer in enumerate(layers):
        bias = torch.zeros(len(layer.weight)) if layer.bias is None else layer.bias
        parts = {
            "scale": (weights[0, i], 1 + biases[0, i]),
            "shift": (weights[1, i], biases[1, i]),
            "convolution": (layer.weight[..., None], bias),
        }
        for part, (weight, bias) in parts.items():
            ours |= {f"layers.{i}.{part}.weight": weight, f"layers.{i}.{part}.bias": bias}
    encoder = {name: p for name, p in found.items() if name.startswith("encoder.")}
    return encoder | {f"decoder.{name}": p for name, p in ours.items()}


@pytest.mark.parametrize(
    ("model", "side"), [*((model, 32) for model in MODELS), ("U-ResNet18", 36)]
)
def test_a_network_computes_what_its_peer_does(model, side):
    torch.manual_seed(0)
    task = small_task(model)
    ours, peer = Hardware().place(task.network()), peer_network(task)
    for parameter in ours.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    shared, batch = under_the_peers_names(ours), random_batch(task.run, side)
    assert shared.keys() == dict(peer.named_parameters()).keys()

    def tied(*arguments):
        return torch.func.functional_call(peer, shared, arguments)

    losses = task.loss(ours, batch), peer_loss(task, tied, batch)
    torch.testing.assert_close(*losses)
    gradients = (torch.autograd.grad(loss, ours.parameters()) for loss in losses)
    torch.testing.assert_close(*gradients, atol=2e-5, rtol=1e-3)

    ours.eval(), peer.eval()  # by the statistics that each has just gathered
    arguments = task.arguments(batch)
    torch.testing.assert_close(ours(*arguments), tied(*arguments), atol=1e-4, rtol=1e-4)
