"""The training loop: one call of `Trainer.fit`, with its validation and its resume points."""

import logging
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from pipeline.errors import UserError
from pipeline.learning import carried
from pipeline.learning.data import TrainingBatches
from pipeline.learning.hardware import can_compile_for_gpu
from pipeline.learning.loading import load
from pipeline.learning.optimisers import learning_rate
from pipeline.learning.tasks.base import Loss
from pipeline.progress import progress
from pipeline.seeding import stable_seed
from pipeline.settings.section import unknown
from pipeline.store.objects import Item

if TYPE_CHECKING:
    from pipeline.learning.trainer import Trainer

log = logging.getLogger(__name__)
CHECK_EVERY = 100
"""Steps between looks at the loss, each of which makes a GPU wait."""
VALIDATE_EVERY = 10
"""Epochs, when the best weights are wanted."""
WORTH_COMPILING = 5000
"""Steps. A shorter fit would not win back the time that compiling takes."""


class Fit:
    """After an interruption a method learns its exposure again, and each fit skips to its save."""

    def __init__(
        self, trainer: "Trainer", items: Sequence[Item], phase: str, changes: dict[str, Any]
    ) -> None:
        recipe = trainer.task.run.recipe
        for key in changes.keys() - type(recipe).model_fields.keys():
            raise UserError(f"fit: {unknown('setting', key, type(recipe).model_fields)}")
        self.trainer, self.phase = trainer, phase
        self.name = f"fit-{trainer.number}-from-step-{trainer.steps}"
        self.recipe = recipe = recipe.but(**changes)
        self.label = f"exposure {trainer.number}, {phase}"
        self.batches = TrainingBatches(
            trainer.task.sample,
            items,
            stable_seed(trainer.seed, trainer.number, phase),
            batch_size=recipe.batch_size,
            epochs=recipe.epochs,
            min_steps=recipe.min_steps,
        )
        self.step, self.best_score = 0, -math.inf
        self._losses: list[Tensor] = []
        self._carried_at_start = dict(carried.parts(trainer.method.carried))

    def run(self, loss: Loss | None) -> None:
        trainer, steps = self.trainer, len(self.batches)
        torch.manual_seed(self.batches.key)  # for dropout and the like
        trainer.optimisation.begin(self.recipe, trainer.network, trainer.task.loss_scale)
        self._resume()
        loader = load(self.batches, trainer.hardware, self.step)
        trainer.network.train()
        trainer.in_training = self._network_to_train()
        try:
            for loaded in progress(loader, steps - self.step, self.label):
                self.step += 1
                trainer.optimisation.set_rate(learning_rate(self.recipe, self.step, steps))
                value = trainer.method.observe(trainer.prepare(loaded), loss or trainer.task.loss)
                trainer.steps += 1
                self._after_step(value)
        finally:
            trainer.in_training = trainer.network.eval()
        trainer.optimisation.end()

    def _network_to_train(self) -> Any:
        """Compiled code has no second derivatives, so a user's code is compiled only on request."""
        trainer, compiles = self.trainer, self.trainer.hardware.compiles
        if compiles == "auto":
            is_long = len(self.batches) - self.step >= WORTH_COMPILING
            is_ours = not trainer.task.run.code
            compiles = trainer.hardware.device == "cuda" and is_long and is_ours
            compiles = compiles and can_compile_for_gpu()
        return torch.compile(trainer.network, dynamic=False) if compiles else trainer.network

    def _after_step(self, loss: Tensor | None) -> None:
        if loss is None:
            raise UserError("observe must return the step's loss")
        self._losses.append(loss.detach())
        is_last = self.step == len(self.batches)
        if self.recipe.scored == "best" and (is_last or self._is_time_to_validate()):
            self._validate()
        points = self.trainer.resume_points
        saves = points is not None and points.due()
        if saves or is_last or self.step % CHECK_EVERY == 0:
            self._check_losses()
        if points and saves:
            points.save(self.name, self.trainer.state() | self._place())

    def _is_time_to_validate(self) -> bool:
        before, after = (self.batches.epochs_after(self.step - back) for back in (1, 0))
        return after // VALIDATE_EVERY > before // VALIDATE_EVERY

    def _validate(self) -> None:
        trainer, task = self.trainer, self.trainer.task
        items = trainer.items_of(trainer.number, trainer.exposure.classes, "val")
        if not items:
            return
        with trainer.evaluating(), trainer.hardware.autocast():
            sums = (
                len(chunk) * task.validation_score(trainer.network, batch)
                for chunk, batch in trainer.batches(items)
            )
            score = float(sum(sums)) / len(items)
        trainer.plot(f"validation/{self.phase}", score, trainer.steps)
        if score > self.best_score:
            self.best_score = score
            trainer.best = {name: tensor.clone() for name, tensor in trainer.weights().items()}

    def _check_losses(self) -> None:
        mean = torch.stack(self._losses).mean().item()
        where = f"{self.label}, step {self.step} of {len(self.batches)}"
        log.debug("%s: loss %.5f", where, mean)
        if not math.isfinite(mean):
            raise UserError(f"The loss became {mean} ({where}); try a lower learning_rate")
        self.trainer.plot(f"loss/{self.phase}", mean, self.trainer.steps)
        self._losses.clear()

    def _place(self) -> dict[str, Any]:
        """What a resume point holds beyond a checkpoint."""
        now, on_gpu = self.trainer.method.carried, self.trainer.hardware.device == "cuda"
        at_start = self._carried_at_start
        return {
            "step": self.step,
            "best_score": self.best_score,
            "random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state() if on_gpu else None,
            "in_place": [
                route for route, part in carried.parts(now) if at_start.get(route) is part
            ],
        }

    def _resume(self) -> None:
        trainer = self.trainer
        if not (state := trainer.resume_points and trainer.resume_points.load(self.name)):
            return
        log.info("Going on from step %d of exposure %d", state["step"], trainer.number)
        trainer.resume(state, state["in_place"])
        self.step, self.best_score = state["step"], state["best_score"]
        torch.set_rng_state(state["random"])
        if state["cuda_random"] is not None and trainer.hardware.device == "cuda":
            torch.cuda.set_rng_state(state["cuda_random"])
