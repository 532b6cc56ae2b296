from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pipeline.learning.evaluation import score_exposure
from pipeline.learning.exposure import Exposure
from pipeline.learning.memory import Memory, at_random, by_herding
from pipeline.learning.methods.distillation import distillation_loss
from pipeline.store.objects import Item

ONE_BY_ONE = (("car",), ("chair",), ("table",), ("car",))
IN_PAIRS = (("car", "chair"), ("table", "airplane"))
WITH_MEMORY = ["exemplars", "yass", "icarl", "e2eil", "bic", "gdumb"]


@pytest.fixture
def classifier(trainer_of):
    """Each class has 9 training images."""

    def start(method, exposures, exemplars=8, **recipe):
        run = trainer_of.runs["classifier-single-fine-tuning"]
        return trainer_of(replace(run, method=method, exemplars=exemplars), exposures, **recipe)

    return start


def counts(items):
    return Counter(item.class_name for item in items)


def flat(network):
    return torch.cat([p.detach().flatten() for p in network.parameters()])


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("fine-tuning", [{"table": 9}]),
        ("exemplars", [{"table": 9, "car": 4, "chair": 4}]),
        ("yass", [{"table": 9, "car": 4, "chair": 4}]),
        ("icarl", [{"table": 9, "car": 4, "chair": 4}]),
        ("e2eil", [{"table": 9, "car": 4, "chair": 4}, {"table": 2, "car": 2, "chair": 2}]),
        ("bic", [{"table": 8, "car": 3, "chair": 3}]),
        ("gdumb", [{"table": 2, "car": 2, "chair": 2}]),
        ("gsmart", [{"table": 2, "car": 2, "chair": 2}]),
    ],
)
def test_which_ids_the_third_exposure_trains_on(classifier, method, expected):
    trainer = classifier(method, ONE_BY_ONE)
    trainer.advance()
    trainer.advance()
    allowed = {*trainer.method.memory.items(), *trainer.task.data.items("table", "train")}
    trainer.trained.clear()
    trainer.advance()
    assert [counts(items) for items in trainer.trained] == expected
    assert set.union(*trainer.trained) <= allowed


@pytest.mark.parametrize("exposures", [ONE_BY_ONE, IN_PAIRS], ids=["repeated", "pairs"])
@pytest.mark.parametrize("method", WITH_MEMORY)
def test_a_method_keeps_its_budget_and_knows_old_classes(classifier, method, exposures):
    trainer = classifier(method, exposures, exemplars=20, epochs=40, learning_rate=0.01)
    for _ in exposures:
        trainer.advance()
        remembered = trainer.method.memory.items()
        assert len(set(remembered)) == len(remembered) <= 20
    old = [item for item in remembered if item.class_name not in exposures[-1]]
    assert score_exposure(trainer, old).values["accuracy"].mean() > 0.3


def test_yass_gives_spare_slots_to_the_earliest_classes():
    """The example of supplement F: 2000 exemplars, 91 classes, 89 slots to spare."""
    seen = [str(n) for n in range(91)]
    assert list(Memory(2000).quotas(seen).values()) == [21] * 91
    assert list(Memory(2000, fill=True).quotas(seen).values()) == [22] * 89 + [21] * 2


@given(st.integers(1, 40), st.integers(1, 12))
def test_a_filled_memory_is_always_full_and_even(capacity, classes):
    memory, seen = Memory(capacity, fill=True), []
    for name in map(str, range(classes)):
        seen.append(name)
        memory.update(seen, [Item(name, str(n)) for n in range(40)], at_random(0))
        sizes = [len(memory.items([name])) for name in seen]
        assert sum(sizes) == capacity
        assert max(sizes) - min(sizes) <= 1


def test_yass_weights_by_hand(classifier):
    trainer = classifier("yass", IN_PAIRS)
    items = [Item("car", "")] * 8 + [Item("table", "")] * 2
    weights = dict(
        zip(trainer.task.labels, trainer.method.class_weights(items).tolist(), strict=True)
    )
    assert weights == {"airplane": 0, "car": 0.25, "chair": 0, "table": 1}


def test_herding_follows_the_definition():
    features = np.random.default_rng(0).normal(size=(30, 5)) + 1
    unit, expected = features / np.linalg.norm(features, axis=1, keepdims=True), []
    for _ in range(10):
        rest = [i for i in range(30) if i not in expected]
        gaps = [np.linalg.norm(unit[[*expected, i]].mean(0) - unit.mean(0)) for i in rest]
        expected.append(rest[np.argmin(gaps)])
    assert by_herding(lambda items: features)(list(range(30)), 10) == expected


@pytest.mark.parametrize("method", ["gdumb", "gsmart"])
def test_gdumb_restarts_from_random_weights_and_gsmart_does_not(trainer_of, method):
    trainer = trainer_of(f"sdfnet-vc-2.5d-core-{method}")
    trainer.advance()
    learned, starts, loss = flat(trainer.network), [], trainer.task.loss
    zero_at_birth = []

    def recording_loss(network, batch):
        starts.append(flat(network))
        zero_at_birth.append(not network.decoder.modulation.weight.any())
        return loss(network, batch)

    trainer.task.loss = recording_loss
    trainer.advance()
    assert torch.equal(starts[0], learned) == (method == "gsmart")
    assert zero_at_birth[0] == (method == "gdumb")
    assert trainer.trained[1] == set(trainer.method.memory.items())


@pytest.mark.parametrize("exposures", [ONE_BY_ONE, IN_PAIRS], ids=["one old", "two old"])
@pytest.mark.parametrize("method", ["icarl", "e2eil", "bic"])
def test_distillation_reaches_the_gradient(classifier, method, exposures):
    """With all else equal, another teacher must lead to other weights."""
    honest, again, misled = (classifier(method, exposures) for _ in range(3))
    snapshot = misled.snapshot

    def other_teacher():
        teacher = snapshot()
        teacher.head.weight.neg_()
        return teacher

    misled.snapshot = other_teacher
    for trainer in (honest, again, misled):
        trainer.advance()
        trainer.advance()
    assert torch.equal(flat(again.network), flat(honest.network))
    assert not torch.allclose(flat(misled.network), flat(honest.network), atol=1e-4)


def test_the_distillation_gradient_by_hand():
    student = torch.zeros(1, 2, requires_grad=True)
    distillation_loss(student, 2 * torch.tensor([[3.0, 1.0]]).log()).backward()
    assert student.grad[0].tolist() == pytest.approx([(0.5 - 0.75) / 2, (0.5 - 0.25) / 2])


def test_a_first_exposure_of_one_class_still_learns(classifier):
    trainer = classifier("fine-tuning", ONE_BY_ONE, weight_decay=0)
    before = trainer.network.head.weight.clone()
    trainer.advance()
    changed = (trainer.network.head.weight != before).any(1)
    assert changed.tolist() == [name == "car" for name in trainer.task.labels]


def test_bic_corrects_only_the_newest_classes_logits(classifier):
    trainer = classifier("bic", IN_PAIRS, epochs=10)
    trainer.advance()
    trainer.advance()
    items = trainer.task.data.items("car", "test")
    raw, corrected = (
        trainer.apply(f, items) for f in (trainer.network, trainer.method.predictor())
    )
    old, new = (trainer.task.mask(classes) for classes in IN_PAIRS)
    scale, shift = trainer.method.carried["line"]
    assert (scale, shift) != (1, 0)
    assert torch.equal(corrected[:, old], raw[:, old])
    torch.testing.assert_close(corrected[:, new], scale * raw[:, new] + shift)


def test_bic_never_holds_out_all_of_a_class(classifier):
    trainer = classifier("bic", IN_PAIRS, exemplars=2)
    trainer.advance()
    trainer.advance()
    assert counts(trainer.trained[1]) == {"car": 1, "chair": 1, "table": 8, "airplane": 8}


def test_proxy_features_never_see_a_label(trainer_of):
    proxy = trainer_of("nearest-mean-shape")
    lender = trainer_of(proxy.task.run.features_of)
    ((_, batch),) = lender.batches(lender.task.data.items(lender.exposures[0][0], "train"))
    assert set(batch) == {"rgba", "background", "input", "pose", "points", "sdf", "items"}

    before = {name: value.clone() for name, value in proxy.network.state_dict().items()}
    for _ in proxy.exposures:
        proxy.advance()
    exemplars = proxy.method.memory.items()
    score_exposure(proxy, exemplars)
    assert proxy.trained == []
    assert counts(exemplars) == dict.fromkeys(proxy.task.labels, 2)
    torch.testing.assert_close(proxy.network.state_dict(), before, atol=0, rtol=0)


def test_e2eils_balanced_phase_does_not_shrink_with_the_memory(classifier):
    trainer = classifier("e2eil", IN_PAIRS, exemplars=4, epochs=8, batch_size=4)
    trainer.advance()
    before = trainer.steps
    trainer.advance()
    assert trainer.steps - before == 8 * (18 + 4) // 4 + 22  # eight passes over it would be 8 steps


@pytest.mark.parametrize("method", ["exemplars", "yass", "icarl", "e2eil", "bic"])
def test_exemplars_of_an_earlier_part_of_a_class_are_trained_on(classifier, method):
    trainer, classes = classifier(method, IN_PAIRS, exemplars=4), IN_PAIRS[0]
    items = [item for name in classes for item in trainer.task.data.items(name, "train")]
    trainer.teach(Exposure(1, classes, classes, items[::2]))
    remembered = trainer.method.memory.items()
    trainer.teach(Exposure(2, classes, classes, items[1::2]))
    assert trainer.trained[1] == {*remembered, *items[1::2]}
    assert len({*trainer.method.memory.items()} & {*remembered}) == 2
