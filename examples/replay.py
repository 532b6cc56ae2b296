"""Balanced rehearsal: a few well-chosen objects of each old class, seen as often as a new class.

The built-in `exemplars` method adds a random memory to the exposure's data, where it is swamped.
"""

from itertools import cycle, islice
from math import ceil

from pipeline import Exposure, FineTuning, Item


class BalancedReplay(FineTuning):
    """Option `weight`: how often an old class is seen, relative to a new one."""

    herding = True  # keep the objects whose mean code is nearest to that of their class

    def learn(self, exposure: Exposure) -> None:
        recipe = self.task.recipe
        # As many steps as fine-tuning takes, so that replay cannot win just by training longer.
        batch = max(2, min(recipe.batch_size, len(exposure.items)))
        by_epochs = max(recipe.min_steps, ceil(recipe.epochs * len(exposure.items) / batch))
        steps = self.learner.exposure_steps or by_epochs
        self.learner.fit(exposure.items + self.rehearsed(exposure), epochs=1, min_steps=steps)
        self.remember(exposure)

    def rehearsed(self, exposure: Exposure) -> list[Item]:
        """Each old class's exemplars, repeated until they are as many as a new class's objects."""
        per_class = len(exposure.items) / len(exposure.classes)
        count = round(self.options.get("weight", 1) * per_class)
        remembered = (self.memory.items([name]) for name in exposure.old)
        return [item for exemplars in remembered for item in islice(cycle(exemplars), count)]
