"""The methods that serve every task, on the test preset's networks."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from pipeline.experiments.methods import BUILT_IN_METHODS
from pipeline.experiments.runs import Options
from pipeline.learning.hardware import Hardware
from pipeline.learning.resume_points import ResumePoints
from tests.learning.test_devices import Waits

GENERAL = ["er", "der++", "agem", "ewc", "si", "mas", "lwf"]
SDFNET, MAPS = "sdfnet-vc-2.5d-single", "uresnet-depth-normals-single"
CLASSIFIER = "classifier-single-fine-tuning"
OTHERS = [
    "occnet-vc-rgb-single",
    "convsdfnet-vc-points-single",
    "autoencoder-vc-points-single",
    "uresnet-silhouette-single",
    "autoencoder-images-single",
]
STEPS = 4


@pytest.fixture
def start(trainer_of):
    """Two exposures of `STEPS` steps each."""

    def trainer(run, method, precision="float32", **recipe):
        run = replace(
            trainer_of.runs[run],
            method=method,
            exemplars=4 * BUILT_IN_METHODS[method].exemplars,
            options=Options(samples=3),
        )
        exposures, hardware = (("car",), ("chair", "table")), Hardware(precision=precision)
        return trainer_of(run, exposures, hardware, epochs=1, min_steps=STEPS, **recipe)

    return trainer


def finish(trainer):
    while trainer.number < len(trainer.exposures):
        trainer.advance()
    return torch.cat([value.flatten() for value in trainer.weights().values()])


@pytest.mark.parametrize("stop", [2, STEPS + 2], ids=["first", "second"])
@pytest.mark.parametrize("run", [SDFNET, MAPS, CLASSIFIER])
@pytest.mark.parametrize("method", GENERAL)
def test_an_interrupted_fit_ends_as_an_unbroken_one(start, tmp_path, method, run, stop):
    unbroken, broken, resumed = (start(run, method, optimiser="muon") for _ in range(3))
    broken.resume_points = resumed.resume_points = ResumePoints(tmp_path, every=0)
    observe = broken.method.observe
    broken.method.observe = lambda *step: 1 / (broken.steps - stop) and observe(*step)
    with pytest.raises(ZeroDivisionError):
        for _ in broken.exposures:
            broken.save(tmp_path / "last.pt")
            broken.advance()

    resumed.restore(tmp_path / "last.pt")
    steps, update = [], resumed.update
    resumed.update = lambda: steps.append(resumed.steps) or update()
    assert torch.equal(finish(resumed), finish(unbroken))
    assert steps == list(range(stop, 2 * STEPS))
    assert resumed.method.memory.items() == unbroken.method.memory.items()
    for name in ("importance", "anchor"):
        ours, theirs = (trainer.method.carried.get(name) for trainer in (resumed, unbroken))
        torch.testing.assert_close(ours, theirs, atol=0, rtol=0)


@pytest.mark.parametrize("run", [SDFNET, MAPS, CLASSIFIER, *OTHERS])
@pytest.mark.parametrize("method", GENERAL)
def test_no_step_waits_for_the_device_and_all_stays_finite_in_bfloat16(start, method, run):
    trainer, waits = start(run, method, "bfloat16"), Waits()
    observe, send = trainer.method.observe, trainer.batch

    def watched(batch, loss):
        with waits:
            return observe(batch, loss)

    def uploaded(*arguments):
        found, batch = list(waits.found), send(*arguments)
        waits.found = found
        return batch

    trainer.advance()
    trainer.method.observe, trainer.batch = watched, uploaded
    assert finish(trainer).isfinite().all()
    assert not waits.found


@pytest.mark.parametrize("method", GENERAL)
def test_frozen_and_unused_weights_stay_and_an_overflow_is_skipped(start, method):
    trainer = start(SDFNET, method, "float16")
    network = trainer.network
    network.unused = torch.nn.Parameter(torch.ones(2))
    frozen = network.encoder[1].weight.requires_grad_(False)
    before = frozen.clone()
    trainer.advance()
    learned = [weight.clone() for weight in network.parameters()]
    trainer.optimisation._scale = 2.0**100
    assert finish(trainer).isfinite().all()
    assert all(map(torch.equal, learned, network.parameters()))
    assert torch.equal(frozen, before)
    assert network.unused.tolist() == [1, 1]


@pytest.mark.parametrize("run", [SDFNET, MAPS, CLASSIFIER])
def test_stored_outputs_come_back_with_the_very_samples_that_gave_them(start, run):
    trainer = start(run, "der++")
    method, task = trainer.method, trainer.task
    assert method.memory_batch(4) is None
    batch = trainer.batch(task.data.items("car", "train"), np.random.default_rng(0))
    method.memory.add(batch, task.outputs(trainer.network, batch))
    stored, fresh = method.memory_batch(12, outputs=True), method.memory_batch(12)
    assert stored["items"] == fresh["items"]
    torch.testing.assert_close(task.outputs(trainer.network, stored), stored["outputs"])
    assert not torch.equal(stored["input"], fresh["input"])
    assert not torch.equal(method.memory_batch(12, "other")["input"], fresh["input"])


def test_a_teacher_knows_only_the_classes_that_it_is_given(start):
    trainer = start(CLASSIFIER, "lwf")
    finish(trainer)
    ((_, batch),) = trainer.batches(trainer.task.data.items("car", "train"))
    for network, classes in [
        (trainer.method.teacher(["car"]), ["car"]),
        (trainer.network, trainer.exposure.seen),
    ]:
        assert torch.equal(network(batch["input"])[0].isfinite(), trainer.task.mask(classes))
    assert trainer.task.classes_seen == 3


@pytest.mark.parametrize("run", [SDFNET, MAPS, CLASSIFIER, *OTHERS])
def test_outputs_come_from_the_losss_own_pass_and_are_at_no_distance_from_themselves(start, run):
    trainer = start(run, "lwf")
    trainer.advance()
    task, network, passes = trainer.task, trainer.network, []
    rng = np.random.default_rng(0)
    halves = [trainer.batch(task.data.items(name, "train")[:2], rng) for name in ("car", "car")]
    batch = task.join(*halves)
    network.register_forward_hook(lambda *_: passes.append(1))
    value, outputs = task.loss_and_outputs(network, batch)
    assert len(passes) == 1
    assert value == task.loss(network, batch)
    assert batch["items"] == halves[0]["items"] + halves[1]["items"]
    torch.testing.assert_close(outputs, torch.cat([task.outputs(network, half) for half in halves]))
    for temperature in (None, 2):
        assert task.distance(outputs, outputs, batch, temperature).abs() < 1e-4
        assert task.distance(outputs + 1, outputs, batch, temperature) > 1e-3


@pytest.mark.parametrize(
    "loss",
    [
        lambda network, batch: network(batch["input"], batch["points"] + 1).mean(),
        lambda network, batch: network.encoder(batch["input"]).mean(),
    ],
    ids=["other points", "a part of the network"],
)
def test_outputs_are_the_batchs_own_whatever_a_loss_calls(start, loss):
    trainer = start(SDFNET, "lwf")
    task, network = trainer.task, trainer.network
    ((_, batch),) = trainer.batches(task.data.items("car", "train"))
    task.loss = loss
    value, outputs = task.loss_and_outputs(network, batch)
    assert value == loss(network, batch)
    assert torch.equal(outputs, network(batch["input"], batch["points"]))


def test_outputs_cost_a_compiled_network_no_second_pass_and_no_second_graph(start):
    trainer, graphs, passes = start(SDFNET, "lwf"), [], []

    def backend(graph, _):
        graphs.append(graph)
        return lambda *arguments: passes.append(1) or graph(*arguments)

    compiled = torch.compile(trainer.network, backend=backend, fullgraph=True)
    ((_, batch),) = trainer.batches(trainer.task.data.items("car", "train"))
    for _ in range(3):
        trainer.task.loss_and_outputs(compiled, batch)
    assert (len(graphs), len(passes)) == (1, 3)


def test_the_default_strength_follows_what_is_predicted(start):
    runs = CLASSIFIER, SDFNET, "occnet-vc-rgb-single", MAPS, "uresnet-silhouette-single"
    found = [start(run, "mas").method.options["strength"] for run in runs]
    assert found == list(BUILT_IN_METHODS["mas"].strengths)
