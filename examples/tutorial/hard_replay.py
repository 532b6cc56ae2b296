from torch import Tensor

from pipeline import Batch, FineTuning, Loss


class HardReplay(FineTuning):
    """Draws several batches of exemplars, and replays the one with the highest loss."""

    def observe(self, batch: Batch, loss: Loss) -> Tensor:
        size, count = len(batch["items"]), self.options.get("candidates", 2)
        candidates = [self.memory_batch(size, f"candidate {n}") for n in range(count)]
        self.memory.add(batch)
        if drawn := [candidate for candidate in candidates if candidate]:
            with self.learner.evaluating():
                hardest = max(drawn, key=lambda each: loss(self.learner.network, each).item())
            batch = self.task.join(batch, hardest)
        return super().observe(batch, loss)
