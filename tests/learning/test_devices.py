"""What the path to a GPU needs, as far as a CPU can show it."""

from contextlib import nullcontext
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from pipeline.errors import UserError
from pipeline.learning import queries
from pipeline.learning.data import FixedBatches
from pipeline.learning.evaluation import score_exposure
from pipeline.learning.hardware import Hardware
from pipeline.learning.loading import load

aten = torch.ops.aten


class Waits(TorchDispatchMode):
    """Records the operations that would make the host wait for a GPU."""

    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.overloadpacket in (aten.index, aten.index_put, aten.index_put_):
            waits = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            reads = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
            waits = operation is aten.lift_fresh.default or reads & set(operation.tags)
        if waits:
            self.found.append(operation)
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize(
    "operation", [lambda x: x.sum().item(), lambda x: x[x > 0], lambda x: x.new_tensor([1, 2])]
)
def test_the_recorder_notices_each_kind_of_wait(operation):
    with Waits() as waits:
        operation(torch.ones(3))
    assert waits.found


@pytest.mark.parametrize(
    ("run", "recipe"),
    [
        ("sdfnet-vc-2.5d-single", {"turns": True, "optimiser": "muon"}),
        ("occnet-vc-rgb-single", {"turns": True}),
        ("sdfnet-vc-points-single", {}),
        ("convsdfnet-vc-points-single", {}),
        ("autoencoder-vc-points-single", {}),
        ("uresnet-depth-normals-single", {}),
        ("uresnet-silhouette-single", {}),
        ("autoencoder-images-single", {}),
        *((f"classifier-single-{method}-4", {}) for method in ("bic", "e2eil", "icarl", "yass")),
    ],
)
def test_no_step_but_a_fits_first_waits_for_the_device(trainer_of, run, recipe):
    trainer = trainer_of(run, epochs=1, min_steps=2, **recipe)
    observe, optimisers, waits = trainer.method.observe, [], Waits()

    def watched(batch, loss):
        optimisers.append(trainer.optimisation.optimiser)
        with waits if optimisers.count(optimisers[-1]) > 1 else nullcontext():
            return observe(batch, loss)

    def prepare(loaded, prepare=trainer.prepare):
        with waits if optimisers else nullcontext():
            return prepare(loaded)

    trainer.method.observe, trainer.prepare = watched, prepare
    trainer.advance()
    trainer.advance()
    assert len(optimisers) >= 4
    assert not waits.found


@pytest.mark.parametrize("run", ["sdfnet-vc-2.5d-single", "convoccnet-vc-points-single"])
def test_objects_meshed_together_and_scored_in_threads_score_as_alone(trainer_of, monkeypatch, run):
    trainer = trainer_of(run, epochs=150, learning_rate=0.01)
    trainer.advance()
    items = [
        item for name in trainer.exposures[0] for item in trainer.task.data.items(name, "train")
    ]
    alone = score_exposure(trainer, items).values
    monkeypatch.setitem(queries.OBJECTS_AT_ONCE, "cpu", 4)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    together = score_exposure(trainer, items).values
    assert len(set(alone["fscore@10"])) > 3
    for metric, values in alone.items():
        np.testing.assert_allclose(together[metric], values, atol=0.03)


def test_each_field_is_asked_at_its_own_points_with_little_padding(monkeypatch):
    monkeypatch.setitem(queries.QUERY_CHUNK, "cpu", 30)
    points, decoded = [np.full((count, 3), count, "f4") for count in (100, 25, 1)], []

    def decoder(codes, points):
        decoded.append(points.shape[0] * points.shape[1])
        return codes * points[..., 0]

    values = queries.field_values(decoder, -1, torch.arange(5.0)[:, None], [4, 1, 3], points)
    assert [row.tolist() for row in values] == [[-400] * 100, [-25] * 25, [-3]]
    assert sum(decoded) < 126 + 30


def test_an_error_in_a_loading_process_keeps_its_one_line(eager_workers):
    def sample(item, rng):
        if item == 5:
            raise UserError("a.h5 is damaged")
        return {"x": np.zeros(1)}

    with pytest.raises(UserError, match=r"^a\.h5 is damaged$"):
        list(load(FixedBatches(sample, range(8), 1), Hardware(loader_workers=1)))


def test_loading_processes_give_every_batch_whole_whatever_its_shape(eager_workers):
    def sample(item, rng):
        return {"same": np.full((5, 3), item, "f2"), "grows": np.full(item // 20, item, "u1")}

    batches = FixedBatches(sample, range(61), 2)
    alone, helped = (list(load(batches, Hardware(loader_workers=n), start=3)) for n in (0, 2))
    assert [batch["items"] for batch in helped[-2:]] == [[58, 59], [60]]
    torch.testing.assert_close(alone, helped, atol=0, rtol=0)


def test_a_compiled_network_is_one_graph_and_learns_the_same(trainer_of, monkeypatch):
    traced = partial(torch.compile, backend="aot_eager", fullgraph=True)  # needs no C++ compiler
    monkeypatch.setattr(torch, "compile", Mock(side_effect=traced))
    plain, compiled = (
        trainer_of(
            "sdfnet-vc-2.5d-single", hardware=Hardware(compiles=c), optimiser="sgd", epochs=3
        )
        for c in (False, True)
    )
    for trainer in (plain, compiled):
        trainer.advance()
    torch.compile.assert_called_once()
    torch.testing.assert_close(*(c.network.state_dict() for c in (plain, compiled)))
