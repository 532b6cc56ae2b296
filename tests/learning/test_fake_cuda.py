"""Whole runs on fake tensors, which have a device, a type and a shape, but no values."""

import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.gpu.checks import SMALL_CARD
from benchmarks.gpu.data import Generated, items
from benchmarks.models import ALL_MODELS
from pipeline.learning import inputs
from pipeline.learning.evaluation import score_exposure
from pipeline.learning.hardware import Hardware
from pipeline.learning.networks import recomputation
from pipeline.learning.networks.pixelsdf import symmetry
from pipeline.settings.load import load_settings


@torch.library.register_fake("aten::batch_norm_update_stats")
def batch_statistics(x, *_):
    """torch has this operation for CPUs and for CUDA, but not for fake tensors."""
    return tuple(x.new_empty(x.shape[1], dtype=torch.float32) for _ in range(2))


class Ones(TorchDispatchMode):
    """Every number that the host reads is 1."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation is torch.ops.aten._local_scalar_dense.default:
            return args[0].dtype == torch.bool or 1
        return operation(*args, **(kwargs or {}))


class Peak(TorchDispatchMode):
    """The most bytes that tensors made under it held at once."""

    def __init__(self):
        super().__init__()
        self.alive, self.bytes = {}, 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        for tensor in filter(torch.is_tensor, tree_leaves(result)):
            if id(storage := tensor.untyped_storage()) not in self.alive:
                self.alive[id(storage)] = storage.nbytes()
                weakref.finalize(storage, self.alive.pop, id(storage))
                self.bytes = max(self.bytes, sum(self.alive.values()))
        return result


@torch.no_grad()
def backward(loss):
    """torch's own engine asks the driver for streams, so this calls the same graph's nodes."""
    waiting, stack = Counter(), [loss.grad_fn]
    while stack:
        for node, _ in stack.pop().next_functions:
            waiting[node] += 1
            stack += [node] if node and waiting[node] == 1 else []
    gradients, ready = {loss.grad_fn: {0: torch.ones_like(loss)}}, [loss.grad_fn]
    while ready:
        node = ready.pop()
        given = [gradients.get(node, {}).get(i) for i in range(len(node._input_metadata))]
        if hasattr(node, "variable"):
            node.variable.grad = given[0]
            continue
        results = getattr(node, "apply", node)(*given)
        results = results if isinstance(results, tuple) else (results,)
        for (after, place), result in zip(node.next_functions, results, strict=False):
            if after and result is not None:
                expected, so_far = after._input_metadata[place], gradients.setdefault(after, {})
                assert result.is_cuda
                result = result.sum_to_size(expected.shape).to(expected.dtype)
                so_far[place] = so_far.get(place, 0) + result
            waiting[after] -= 1
            ready += [after] if after and not waiting[after] else []


@pytest.fixture
def fake_tensors(monkeypatch):
    def numpy(tensor):
        assert tensor.is_cpu
        return np.ones(tensor.shape, "f4")

    def moved(network, device):  # torch would swap the tensors, which fake ones refuse
        for module in network.modules():
            for name, weight in module.named_parameters(recurse=False):
                setattr(module, name, torch.nn.Parameter(weight.to(device)))
            for name, buffer in module.named_buffers(recurse=False):
                setattr(module, name, buffer.to(device))
        return network

    monkeypatch.setattr(torch.nn.Module, "to", moved)
    monkeypatch.setattr(FakeTensor, "numpy", numpy)
    monkeypatch.setattr(FakeTensor, "pin_memory", lambda tensor: tensor)
    monkeypatch.setattr(recomputation, "memory_limit", SMALL_CARD)
    caches = inputs._nearest, inputs._imagenet_scale, symmetry._hemisphere
    for cache in caches:
        cache.cache_clear()
    with FakeTensorMode(allow_non_fake_inputs=True), Ones():
        yield
    for cache in caches:
        cache.cache_clear()


@pytest.fixture
def fake_cuda(monkeypatch, fake_tensors):
    monkeypatch.setattr(torch.cuda.amp.common, "amp_definitely_not_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    monkeypatch.setattr(FakeTensor, "backward", backward)


def generated(folder, **config):
    data = Generated(folder, load_settings(config))
    with ThreadPoolExecutor(1) as pool:
        data.write(pool)
    return data


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("small"), preset="test")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    few = {"views": {"count": 3}, "sdf": {"samples": 2048, "surface_points": 2048}}
    return generated(tmp_path_factory.mktemp("large"), preset="paper", **few)


def test_a_tensor_left_on_the_cpu_is_noticed(fake_cuda):
    with pytest.raises(RuntimeError, match="devices"):
        torch.ones(2, device="cuda") + torch.ones(2)


@pytest.mark.parametrize(
    ("precision", "optimiser"), [("bfloat16", "muon"), ("float16", "adam"), ("float32", "sgd")]
)
@pytest.mark.parametrize("model", ALL_MODELS)
def test_every_task_trains_and_is_scored_on_cuda(small, fake_cuda, model, precision, optimiser):
    hardware = Hardware("cuda", precision)
    trainer = small.trainer(model, hardware, epochs=1, batch_size=400, optimiser=optimiser)
    trainer.advance()
    assert all(p.is_cuda and p.dtype == torch.float32 for p in trainer.network.parameters())
    assert trainer.network.get_parameter(list(trainer.trainable())[-1]).grad.is_cuda
    assert score_exposure(trainer, items(trainer, "test")[:2]).values


@pytest.mark.parametrize("precision", ["float16", "float32"])
@pytest.mark.parametrize("model", ALL_MODELS)
def test_every_model_at_the_paper_preset_fits_an_11_gb_card(large, fake_tensors, model, precision):
    with Peak() as peak:
        trainer = large.trainer(model, Hardware(precision=precision), epochs=1, min_steps=2)
        trainer.advance()
    assert len(items(trainer, "train")) >= trainer.task.recipe.batch_size >= 64
    assert peak.bytes < 0.95 * SMALL_CARD


def test_convsdfnet_fits_only_by_recomputing(large, fake_tensors, monkeypatch):
    monkeypatch.setattr(recomputation, "memory_limit", torch.inf)
    with Peak() as peak:
        large.trainer("ConvSDFNet", Hardware(), epochs=1).advance()
    assert SMALL_CARD < peak.bytes < 2 * SMALL_CARD
