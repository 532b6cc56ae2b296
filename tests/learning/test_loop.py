from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pipeline.errors import UserError
from pipeline.learning.data import TrainingBatches
from pipeline.learning.hardware import Hardware
from pipeline.learning.loading import stacked
from pipeline.settings.compute import ComputeSettings
from pipeline.store.checkpoints import load_checkpoint

SDFNET = "sdfnet-vc-2.5d-single"


def weights(trainer):
    return torch.cat([p.detach().flatten() for p in trainer.network.parameters()])


def test_an_exposure_starts_from_the_last_ones_weights_and_reads_none_of_its_objects(
    trainer_of, tmp_path
):
    first = trainer_of(SDFNET)
    first.advance()
    first.save(tmp_path / "1.pt")

    second, starts, read = trainer_of(SDFNET), [], set()
    second.restore(tmp_path / "1.pt")
    second.network.register_forward_pre_hook(lambda *_: starts.append(weights(second)))
    store_read = second.task.data.read
    second.task.data.read = lambda s, item, *rest: read.add(item) or store_read(s, item, *rest)
    second.advance()

    assert torch.equal(starts[0], weights(first))
    assert not torch.equal(weights(second), weights(first))
    own = {item for name in second.exposures[1] for item in second.task.data.items(name, "train")}
    assert read == own
    assert not read & first.trained[0]


@pytest.mark.parametrize(
    ("run", "optimiser"),
    [
        (SDFNET, "adam"),
        ("sdfnet-vc-rgb-single", "muon"),
        ("sdfnet-vc-2.5d-core-gdumb", "adam"),
        ("classifier-single-bic-4", "sgd"),
        ("classifier-repeated-icarl-8", "sgd"),
    ],
)
def test_a_run_split_across_jobs_equals_an_unbroken_one(trainer_of, tmp_path, run, optimiser):
    unbroken = trainer_of(run, optimiser=optimiser)
    unbroken.save(tmp_path / "state.pt")
    for _ in unbroken.exposures:
        unbroken.advance()
        job = trainer_of(run, optimiser=optimiser)
        job.restore(tmp_path / "state.pt")
        job.advance()
        job.save(tmp_path / "state.pt")
    assert torch.equal(weights(job), weights(unbroken))
    assert job.method.memory.state() == unbroken.method.memory.state()
    assert job.method.carried == unbroken.method.carried


def test_adams_state_is_carried_and_the_checkpoint_describes_itself(trainer_of, tmp_path):
    trainer = trainer_of(SDFNET, epochs=3)
    trainer.advance()
    trainer.advance()
    trainer.save(tmp_path / "2.pt")
    checkpoint = load_checkpoint(tmp_path / "2.pt")
    assert checkpoint["optimiser"]["adam"][0]["step"] == 6
    assert checkpoint["run"]["recipe"]["encoder"]["input_size"] == 32
    assert (checkpoint["run"]["input"], checkpoint["exposure"]) == ("2.5d", 2)


def test_loader_workers_change_no_weight(trainer_of, eager_workers):
    alone, helped = trainer_of(SDFNET), trainer_of(SDFNET, hardware=Hardware(loader_workers=2))
    alone.advance()
    helped.advance()
    assert torch.equal(weights(alone), weights(helped))


@given(st.integers(1, 30), st.integers(2, 12), st.integers(1, 5))
def test_an_epoch_shows_each_item_once_in_batches_of_at_least_two(count, batch_size, epochs):
    def sample(item, rng):
        return {"item": np.array(item), "draw": np.array(rng.random())}

    batches = TrainingBatches(sample, range(count), 0, batch_size=batch_size, epochs=epochs)
    loaded = [stacked(batches[step]) for step in range(len(batches))]
    shown = np.concatenate([batch["item"] for batch in loaded])
    assert Counter(shown[: count * epochs]) == dict.fromkeys(range(count), epochs)
    assert len(shown) < count * epochs + batch_size
    assert min(len(batch["item"]) for batch in loaded) >= 2
    assert len({draw for batch in loaded for draw in batch["draw"]}) == len(shown)


def test_the_best_weights_are_scored_and_the_last_are_trained_on(trainer_of):
    last, best = trainer_of(SDFNET, epochs=45), trainer_of(SDFNET, epochs=45, scored="best")
    validated, scores = [], {10: 0.1, 20: 0.2, 30: 0.3, 40: 0.3, 45: 0.2}

    def highest_at_the_third_validation(network, batch):
        assert not network.training
        validated.append(weights(best))
        return scores.pop(best.steps)

    best.task.validation_score = highest_at_the_third_validation
    last.advance()
    best.advance()
    with best.as_scored():
        assert torch.equal(weights(best), validated[2])
    assert torch.equal(weights(best), weights(last))
    assert not torch.equal(weights(best), validated[2])


def test_a_diverged_run_stops(trainer_of):
    with pytest.raises(UserError, match=r"The loss became (nan|inf) \(exposure 1"):
        trainer_of(SDFNET, optimiser="sgd", learning_rate=1e30).advance()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_an_error():
    with pytest.raises(UserError, match="no GPU"):
        Hardware.choose(ComputeSettings(device="cuda"), 1)
