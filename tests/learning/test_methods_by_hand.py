"""Each method's formula on y = w·x with two weights, by SGD at a rate of 1/2 from w = (0, 0).

Class `a` takes one step, along (-1.5, -1), to w = (0.75, 0.5). There its two items have the outputs
0.75 and 1.75 and the gradients (-1.25, 0) and (0.75, 1.5), whose mean is (-0.25, 0.75).
Class `b` then takes two steps. Its gradient is (2, 2), and zero once that has led to (-0.25, -0.5).
"""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pytest import approx

from pipeline import Item, Task, UserError
from pipeline.experiments.methods import BUILT_IN_METHODS
from pipeline.experiments.runs import Options, Run
from pipeline.experiments.schedules import Schedule
from pipeline.learning.hardware import Hardware
from pipeline.learning.methods import METHODS
from pipeline.learning.trainer import Trainer
from pipeline.settings.recipes import Recipe

ROWS = {"a": [(1, 0, 2), (1, 2, 1)], "b": [(1, 1, -0.75)] * 4, "c": [(1, 0, -1.25)] * 2}
"""Each item's x, then its y."""


class Line(Task):
    def network(self):
        line = torch.nn.Linear(2, 1, bias=False)
        torch.nn.init.zeros_(line.weight)
        return line

    def sample(self, item, rng):
        return {"row": np.array(ROWS[item.class_name][int(item.id)], "f4")}

    def prepare(self, batch):
        return {"input": batch["row"][:, :2], "y": batch["row"][:, 2:]}

    def loss(self, network, batch):
        return (network(batch["input"]) - batch["y"]).square().mean() / 2

    def score(self, predictor, batch, items, final):
        raise NotImplementedError


def taught(method, classes, **options):
    """A trainer after these exposures. Its `gradients` are those that the optimiser was given."""
    recipe = Recipe(optimiser="sgd", learning_rate=0.5, epochs=1, batch_size=2)
    run = Run(
        "line",
        "line",
        recipe,
        Schedule("single"),
        method,
        exemplars_per_class=2,
        options=Options(options),
    )
    data = SimpleNamespace(
        items=lambda name, _: [Item(name, str(n)) for n in range(len(ROWS[name]))]
    )
    trainer = Trainer(Line(run, data, ROWS, None), tuple(zip(classes)), 0, Hardware())
    trainer.gradients, update = [], trainer.update
    trainer.update = lambda: trainer.gradients.append(pair(trainer.network.weight.grad)) or update()
    for _ in classes:
        trainer.advance()
    return trainer


def pair(tensor):
    return tuple(tensor.flatten().tolist())


def importance(trainer):
    return pair(trainer.method.carried["importance"]["weight"])


def test_fine_tuning():
    assert taught("fine-tuning", "ab").gradients == [(-1.5, -1), (2, 2), (0, 0)]


@pytest.mark.parametrize(("replay", "expected"), [(1, (0.875, 1.375)), (2, (0.5, 7 / 6))])
def test_er_takes_the_mean_over_new_items_and_exemplars(replay, expected):
    assert taught("er", "ab", replay=replay).gradients[1] == approx(expected)


@pytest.mark.parametrize(("alpha", "beta"), [(0.1, 0.5), (0.3, 0), (0, 2)])
def test_der_adds_the_distance_from_stored_outputs_and_the_exemplars_loss(alpha, beta):
    """Both stored outputs are 0, and the mean of 2yx is (2.5, 3.5)."""
    expected = 2 + 2.5 * alpha - 0.25 * beta, 2 + 3.5 * alpha + 0.75 * beta
    assert taught("der++", "ab", alpha=alpha, beta=beta).gradients[1] == approx(expected)


def test_agem_projects_only_a_gradient_that_would_raise_the_exemplars_loss():
    assert taught("agem", "ab").gradients[1] == (2, 2)
    # (2, 0) has the product -0.5 with the reference, whose own square is 0.625.
    assert taught("agem", "ac").gradients[1] == approx((2 - 0.8 * 0.25, 0.8 * 0.75))


def test_ewc_weighs_by_the_mean_squared_gradient_of_single_items():
    fisher = np.array([1.25**2 + 0.75**2, 1.5**2]) / 2
    trainer = taught("ewc", "ab", strength=1, gamma=0.5, samples=4)
    assert trainer.gradients[1:] == [(2, 2), approx(-fisher)]
    weights = np.array([-0.25, -0.5]) - (0.9 * 2 - fisher) / 2
    assert importance(trainer) == approx(0.5 * fisher + (weights.sum() + 0.75) ** 2)
    assert pair(trainer.method.carried["anchor"]["weight"]) == approx(weights)


def test_mas_weighs_by_the_size_of_the_squared_outputs_gradient():
    trainer = taught("mas", "ab", strength=0.1, samples=4)
    assert trainer.gradients[2] == approx((-2 * 0.1 * 2.5, -2 * 0.1 * 3.5))
    assert pair(trainer.network.weight) == approx((-0.9, -1.05))
    assert importance(trainer) == approx((2.5 + 2 * 1.95, 3.5 + 2 * 1.95))


def test_si_weighs_by_the_fall_in_the_tasks_own_loss_over_the_squared_way():
    first = np.array([1.5 * 0.75, 1 * 0.5]) / (np.array([0.75, 0.5]) ** 2 + 0.75)
    trainer = taught("si", "ab", strength=1, xi=0.75)
    assert trainer.gradients[2] == approx(-2 * first)
    way = 1 + (0.9 * 2 - 2 * first) / 2
    assert importance(trainer) == approx(first + 2 / (way**2 + 0.75))


def test_the_penalty_never_carries_sgd_past_the_anchor():
    assert taught("ewc", "ab", strength=1e9, samples=2).gradients[2] == (-2, -2)


def test_lwf_pulls_the_new_items_outputs_to_those_of_the_last_exposures_network():
    """The output has gone from 1.25 to -0.75."""
    assert taught("lwf", "ab", strength=0.25).gradients == [(-1.5, -1), (2, 2), (-1, -1)]


@pytest.mark.parametrize("method", ["der++", "ewc", "si", "mas", "lwf"])
def test_a_past_counts_even_if_it_has_no_other_class(method):
    assert taught(method, "bb").gradients[2:] != taught("fine-tuning", "bb").gradients[2:]


def test_the_table_that_configs_are_checked_by_lists_every_method():
    assert set(BUILT_IN_METHODS) == set(METHODS)


@pytest.mark.parametrize("options", [{"strength": -1}, {"gamma": 2}, {"samples": "many"}])
def test_a_bad_option_is_named(options):
    with pytest.raises(UserError, match=f"^{next(iter(options))}: "):
        taught("ewc", "a", **options)
