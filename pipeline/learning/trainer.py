"""The one trainer: a network, its optimiser and a method, taken through a run's exposures."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic_core import to_jsonable_python
from torch import Tensor, nn

from pipeline.experiments.scenarios import Scenario
from pipeline.experiments.schedules import Exposures, seen_by, share_of_steps
from pipeline.learning import carried
from pipeline.learning.data import FixedBatches, RngState, draw
from pipeline.learning.exposure import Exposure
from pipeline.learning.fitting import Fit
from pipeline.learning.frozen import FrozenWeights
from pipeline.learning.hardware import Batch, Hardware
from pipeline.learning.loading import load, stacked
from pipeline.learning.methods import METHODS
from pipeline.learning.optimisers import Optimisation
from pipeline.learning.resume_points import ResumePoints
from pipeline.learning.tasks.base import Loss, Task
from pipeline.seeding import stable_seed
from pipeline.store.checkpoints import load_checkpoint, save_checkpoint
from pipeline.store.curves import Plot
from pipeline.store.objects import Item


class Trainer:
    """One seed of one run. It starts at exposure 0, untrained. Methods know it as `learner`.

    The network is in training mode only during a fit.
    """

    def __init__(
        self, task: Task, exposures: Scenario | Exposures, seed: int, hardware: Hardware
    ) -> None:
        self.task, self.seed, self.hardware = task, seed, hardware
        self.scenario = exposures if isinstance(exposures, Scenario) else Scenario(exposures)
        self.exposures = self.scenario.exposures
        self.scoring_batch = max(task.run.recipe.batch_size, 64)
        self.exposure = Exposure(0, (), (), [])
        self.best: dict[str, Tensor] | None = None
        """The current exposure's best weights on validation, if the recipe asks for them."""
        self.steps = 0
        """Taken so far, over all exposures."""
        self.resume_points: ResumePoints | None = None
        self.plot: Plot = lambda name, value, step: None
        self.reset()
        self.method = METHODS[task.run.method](self)

    @property
    def number(self) -> int:
        return self.exposure.number

    @property
    def exposure_steps(self) -> int | None:
        """The current exposure's share of the recipe's `steps`, if it sets any."""
        steps = self.task.run.recipe.steps
        return steps and share_of_steps(steps, self.number, len(self.exposures))

    def advance(self) -> None:
        """Learn the next exposure."""
        classes, number = self.exposures[self.number], self.number + 1
        items = self.items_of(number, classes, "train")
        self.teach(Exposure(number, classes, seen_by(self.exposures, number), items))

    def items_of(self, number: int, classes: Sequence[str], split: str) -> list[Item]:
        """What exposure `number` holds of these classes."""
        whole = (self.task.data.items(name, split) for name in classes)
        return [item for items in whole for item in self.scenario.part(items, number, split)]

    def teach(self, exposure: Exposure) -> None:
        self.exposure, self.best = exposure, None
        self.task.announce(self.network, exposure.seen)
        self.method.learn(exposure)

    # What a method trains with

    def reset(self) -> None:
        """Start again from untrained weights."""
        torch.manual_seed(stable_seed("weights", self.seed, self.number))
        network = self.task.network()
        self._frozen = FrozenWeights(network)
        self.network = self.hardware.place(network).eval()
        self.in_training: nn.Module = self.network
        """What a loss is given: the network, compiled during long fits on a GPU."""
        self.optimisation = Optimisation(self.hardware)
        if self.exposure.seen:
            self.task.announce(self.network, self.exposure.seen)

    def fit(
        self, items: Sequence[Item], loss: Loss | None = None, phase: str = "train", **changes: Any
    ) -> None:
        """Train on `items`, by the task's loss and the run's recipe unless told otherwise.

        Here `steps` are those of this one fit.
        """
        if steps := changes.get("steps", None if "epochs" in changes else self.exposure_steps):
            changes |= {"epochs": 0, "min_steps": max(steps, changes.get("min_steps", 0))}
        if items:  # or every object of the exposure was skipped
            Fit(self, items, phase, changes).run(loss)

    def backward(self, loss: Loss, batch: Batch) -> Tensor:
        """Set each parameter's `grad` to the gradient of `loss`, and return its value."""
        with self.hardware.autocast():
            value = loss(self.in_training, batch)
        self.optimisation.backward(value, self.network)
        return value.detach()

    def gradient(self, loss: Loss, batch: Batch) -> dict[str, Tensor]:
        """The gradient of `loss` by name. It changes no `grad`, and no statistic of batch norm."""
        weights = self.trainable()
        before = {name: weight.grad for name, weight in weights.items()}
        statistics = [(buffer, buffer.clone()) for buffer in self.network.buffers()]
        with torch.enable_grad():
            self.backward(loss, batch)
        found = {n: torch.zeros_like(w) if w.grad is None else w.grad for n, w in weights.items()}
        for name, weight in weights.items():
            weight.grad = before[name]
        for buffer, value in statistics:
            buffer.copy_(value)
        return found

    def update(self) -> None:
        """Let the optimiser take a step along the parameters' `grad`."""
        self.optimisation.step()

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.network.named_parameters() if p.requires_grad}

    def snapshot(self) -> nn.Module:
        """A frozen copy of the network as it is now."""
        return copy.deepcopy(self.network).eval().requires_grad_(False)

    # What a method reads data with

    def batch(
        self, items: Sequence[Item], rng: np.random.Generator, again: Sequence[RngState] = ()
    ) -> Batch:
        """A training batch: a random sample of each item, or `again` those of these states."""
        return self.prepare(self.hardware.send(stacked(draw(self.task.sample, items, rng, again))))

    def batches(self, items: Sequence[Item]) -> Iterator[tuple[Sequence[Item], Batch]]:
        """The items' fixed samples, as scoring sees them."""
        fixed = FixedBatches(self.task.sample, items, self.scoring_batch)
        return ((batch["items"], self.prepare(batch)) for batch in load(fixed, self.hardware))

    def prepare(self, loaded: Batch) -> Batch:
        about = {name: loaded[name] for name in ("items", "rng_states") if name in loaded}
        with self.hardware.autocast(enabled=False):
            return self.task.prepare({k: v for k, v in loaded.items() if k not in about}) | about

    def apply(self, function: Callable[[Tensor], Tensor], items: Sequence[Item]) -> Tensor:
        """`function` of each item's input alone, which holds no label."""
        with self.evaluating():
            return torch.cat([function(batch["input"]) for _, batch in self.batches(items)])

    def features(self, items: Sequence[Item]) -> Tensor:
        """The encoder's output, (len(items), features)."""
        return self.apply(self.network.get_submodule("encoder"), items)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Evaluation mode and float32 without gradients, and then all as it was."""
        modes = {module: module.training for module in self.network.modules()}
        self.network.eval()
        try:
            with torch.no_grad(), self.hardware.autocast(enabled=False):
                yield
        finally:
            for module, training in modes.items():
                module.training = training

    @contextmanager
    def as_scored(self) -> Iterator[None]:
        """Put the best weights on validation, if there are any, in place of the latest."""
        latest = self.network
        if self.best:
            self.network = self.snapshot()
            self.load_weights(self.best)
        try:
            with self.evaluating():
                yield
        finally:
            self.network = latest

    # Checkpoints

    def save(self, path: Path) -> None:
        save_checkpoint(path, self.state())

    def restore(self, path: Path) -> None:
        self.resume(load_checkpoint(path))

    def weights(self) -> dict[str, Tensor]:
        """All but those that a frozen encoder's own file holds."""
        return self._frozen.removed(self.network.state_dict())

    def load_weights(self, weights: dict[str, Tensor]) -> None:
        self.network.load_state_dict(self._frozen.added(weights))

    def state(self) -> dict[str, Any]:
        described = {"run": self.task.run, "classes": list(self.task.labels)}
        return to_jsonable_python(described, serialize_as_any=True) | {
            "seed": self.seed,
            "exposure": self.number,
            "steps": self.steps,
            "network": self.weights(),
            "best": self.best,
            "pretrained": self._frozen.described,
            **self.optimisation.state(),
            **self.method.memory.state(),
            "carried": carried.storable(self.method.carried),
        }

    def resume(self, state: dict[str, Any], in_place: Sequence[carried.Route] = ()) -> None:
        """Take up a state. `in_place` names the parts of `carried` that stay the same objects."""
        if (number := state["exposure"]) != self.number:
            classes = self.exposures[number - 1] if number else ()
            self.exposure = Exposure(number, classes, seen_by(self.exposures, number), [])
        self.load_weights(state["network"])
        self.best, self.steps = state["best"], state["steps"]
        self.optimisation.restore(state)
        self.method.memory.restore(state)
        saved = carried.restored(state["carried"], self.hardware.device)
        self.method.carried = carried.revive(self.method.carried, saved, set(in_place))
