"""What a method of a user's may do to the trainer."""

import copy
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from pipeline import FineTuning, UserError, generator
from pipeline.learning import carried
from pipeline.learning.hardware import Hardware
from pipeline.learning.networks.norms import ConditionalNormReLU
from pipeline.learning.optimisers import Optimisation
from pipeline.learning.resume_points import ResumePoints
from pipeline.settings.recipes import Recipe

SDFNET = "sdfnet-vc-2.5d-single"


def weights(module):
    return torch.cat([p.detach().flatten() for p in module.parameters()])


def items(trainer):
    return trainer.items_of(1, trainer.exposures[0], "train")


class Counting(FineTuning):
    """Changes `carried` in every way, also through references that it took before the fit."""

    stop = None

    def learn(self, exposure):
        total = self.carried.setdefault("sums", {"loss": torch.zeros(())})["loss"]
        self.carried["first"] = self.carried["latest"] = torch.zeros(())
        self.memory.capacity = 3

        def loss(network, batch):
            value = self.task.loss(network, batch)
            total.add_(value.detach())
            self.carried["latest"] = value.detach()
            return value

        self.learner.fit(exposure.items, loss, epochs=1, min_steps=20)
        self.learner.fit(exposure.items, loss, "more", epochs=1, min_steps=7)

    def observe(self, batch, loss):
        if self.learner.steps == self.stop:
            raise InterruptedError
        self.carried["steps"] = self.carried.get("steps", 0) + 1
        self.memory.add(batch)
        return super().observe(batch, loss)


@pytest.mark.parametrize("stop", [10, 23])
def test_a_resumed_fit_keeps_what_the_method_stored_during_it(trainer_of, tmp_path, stop):
    unbroken, broken, resumed = trainers = [trainer_of(SDFNET) for _ in range(3)]
    for trainer in trainers:
        trainer.method = Counting(trainer)
    broken.method.stop = stop
    broken.resume_points = resumed.resume_points = ResumePoints(tmp_path, every=0)
    unbroken.advance()
    with pytest.raises(InterruptedError):
        broken.advance()
    resumed.advance()
    assert resumed.method.carried["steps"] == 27
    assert resumed.method.carried["first"] == 0
    torch.testing.assert_close(resumed.method.carried, unbroken.method.carried, atol=0, rtol=0)
    assert resumed.method.memory.state() == unbroken.method.memory.state()
    assert torch.equal(weights(resumed.network), weights(unbroken.network))


TREES = st.recursive(
    st.integers(0, 9) | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.sampled_from("abc"), inner)
    ),
)


@given(TREES, TREES)
def test_reviving_gives_the_saved_values_whatever_was_there(current, saved):
    everywhere = {route for route, _ in carried.parts(saved)}
    assert carried.revive(current, copy.deepcopy(saved), everywhere) == saved


def test_items_come_back_from_a_checkpoint_as_items(trainer_of, tmp_path):
    first, second = trainer_of(SDFNET), trainer_of(SDFNET)
    kept = items(first)
    first.method.carried = {"each": [kept], "counts": Counter(kept), "pair": (kept[0], ("a", "b"))}
    first.save(tmp_path / "0.pt")
    second.restore(tmp_path / "0.pt")
    found = second.method.carried
    assert found == first.method.carried
    assert found["each"][0][1].id == list(found["counts"])[1].id == kept[1].id


def test_taking_a_gradient_changes_no_training(trainer_of):
    plain, probing = trainer_of(SDFNET, epochs=3), trainer_of(SDFNET, epochs=3)

    def observe(batch, loss):
        value = probing.backward(loss, batch)
        same = probing.gradient(loss, batch)
        probing.gradient(loss, probing.batch(batch["items"][:2], generator()))
        torch.testing.assert_close(same, {n: p.grad for n, p in probing.trainable().items()})
        probing.update()
        return value

    probing.method.observe = observe
    plain.advance()
    probing.advance()
    torch.testing.assert_close(probing.weights(), plain.weights(), atol=0, rtol=0)


def test_what_a_checkpoint_could_not_give_back_is_refused_by_name(trainer_of, tmp_path):
    trainer = trainer_of(SDFNET)
    trainer.method.carried["means"] = [1.0, np.float64(2)]
    with pytest.raises(UserError, match=r"carried\['means'\]\[1\] is a float64"):
        trainer.save(tmp_path / "0.pt")


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_looking_at_the_network_inside_a_loss_changes_no_training(trainer_of, precision):
    plain, curious = (trainer_of(SDFNET, hardware=Hardware(precision=precision)) for _ in range(2))

    def loss(network, batch):
        assert curious.features(batch["items"]).dtype == torch.float32
        held = curious.batches(batch["items"])
        next(held)
        assert all(module.training for module in network.modules())
        return curious.task.loss(network, batch)

    plain.fit(items(plain), epochs=3)
    curious.fit(items(curious), loss, epochs=3)
    torch.testing.assert_close(curious.weights(), plain.weights(), atol=0, rtol=0)
    assert not curious.network.training


def test_stored_outputs_serve_as_targets_under_autocast(trainer_of):
    trainer = trainer_of(SDFNET, hardware=Hardware(precision="bfloat16"))
    stored, before = trainer.features(items(trainer)[:1]), weights(trainer.network.encoder)

    def loss(network, batch):
        codes = network.encoder(batch["input"])
        return nn.functional.mse_loss(codes, stored.expand_as(codes))

    trainer.fit(items(trainer), loss, epochs=2)
    assert not torch.equal(weights(trainer.network.encoder), before)


def test_a_later_fit_takes_its_own_weight_decay_and_optimiser(trainer_of):
    trainer = trainer_of(SDFNET, epochs=1, decay="none")
    trainer.fit(items(trainer))
    before = weights(trainer.network)

    def nothing(network, batch):
        return 0 * trainer.task.loss(network, batch)

    trainer.fit(items(trainer), nothing, optimiser="sgd", weight_decay=0.5, learning_rate=0.1)
    torch.testing.assert_close(weights(trainer.network), 0.95 * before)
    trainer.fit(items(trainer), nothing, weight_decay=1e6)
    assert weights(trainer.network).abs().sum() < 0.94 * before.abs().sum()
    assert trainer.optimisation.moments["adam"][0]["step"] == 2


def test_a_misspelt_setting_of_a_fit_is_named(trainer_of):
    trainer = trainer_of(SDFNET)
    with pytest.raises(UserError, match="'learning_rat'; the nearest valid one is 'learning_rate'"):
        trainer.fit(items(trainer), learning_rat=1)


@pytest.mark.parametrize("optimiser", ["adam", "muon", "sgd"])
def test_frozen_parameters_stay_and_can_be_thawed(trainer_of, optimiser):
    trainer = trainer_of(SDFNET, optimiser=optimiser, epochs=4, weight_decay=0.1)
    encoder, decoder = trainer.network.encoder.requires_grad_(False), trainer.network.decoder
    before = weights(encoder), weights(decoder)
    trainer.fit(items(trainer))
    assert torch.equal(weights(encoder), before[0]) and not torch.equal(weights(decoder), before[1])
    encoder.requires_grad_()
    trainer.fit(items(trainer))
    assert not torch.equal(weights(encoder), before[0])


def test_a_network_with_3d_convolutions_trains(trainer_of):
    trainer = trainer_of(SDFNET, optimiser="muon", epochs=2)
    trainer.task.network = lambda: nn.Sequential(nn.Conv3d(1, 9, 3), nn.Conv3d(9, 9, (2, 3, 3)))
    trainer.reset()
    before = trainer.network[1].weight.clone()
    trainer.fit(items(trainer), lambda network, batch: network(batch["input"][:, None]).std())
    assert not torch.equal(trainer.network[1].weight, before)


def test_conditional_norm_has_second_derivatives():
    torch.manual_seed(0)
    arguments = [torch.randn(*n, 2, 3).double().requires_grad_() for n in ([5], [], [])]
    assert torch.autograd.gradgradcheck(ConditionalNormReLU(3).double(), arguments)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_an_eikonal_loss_is_learned(trainer_of, precision):
    trainer, errors = trainer_of(SDFNET, hardware=Hardware(precision=precision)), []

    def eikonal(network, batch):
        points = batch["points"].requires_grad_()
        field = network(batch["input"], points)
        (slope,) = torch.autograd.grad(field.square().sum(), points, create_graph=True)
        errors.append((slope.norm(dim=-1) - 1).square().mean())
        return errors[-1]

    trainer.fit(items(trainer), eikonal, epochs=40)
    assert errors[-1] < errors[0] / 2


def test_a_batch_names_its_items_and_can_be_drawn_again(trainer_of):
    trainer = trainer_of(SDFNET)
    batch = trainer.batch(items(trainer), generator(1))
    again = trainer.batch(batch["items"][::-1], generator(2), batch["rng_states"][::-1])
    assert batch["items"] == items(trainer)
    for key in ("input", "points", "sdf"):
        assert torch.equal(again[key].flip(0), batch[key])


def test_float16_keeps_tiny_gradients_and_skips_a_step_that_overflows():
    network, optimisation = nn.Linear(1, 1, bias=False), Optimisation(Hardware(precision="float16"))
    optimisation.begin(Recipe(optimiser="sgd"), network, 1)

    def gradient(factor):
        with optimisation.hardware.autocast():
            loss = factor * network(torch.ones(1)).float().sum()
        optimisation.backward(loss, network)
        return network.weight.grad

    assert gradient(1e-9).item() == pytest.approx(1e-9, rel=0.01)
    before = network.weight.item()
    assert gradient(1.5) is None
    optimisation.step()
    assert network.weight.item() == before
    assert gradient(1.5).item() == 1.5
