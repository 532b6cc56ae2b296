"""Methods that add a random memory and nothing else. They serve any task."""

from pipeline.learning.exposure import Exposure
from pipeline.learning.methods.base import FineTuning


class WithExemplars(FineTuning):
    """Trains on the exposure's data together with the memory."""

    def learn(self, exposure: Exposure) -> None:
        self.learner.fit(self.with_exemplars(exposure))
        self.remember(exposure)


class GSmart(FineTuning):
    """Trains on the memory alone, from the previous exposure's weights (supplement B)."""

    def learn(self, exposure: Exposure) -> None:
        self.remember(exposure)
        self.learner.fit(self.memory.items())


class GDumb(GSmart):
    """Trains on the memory alone, from scratch (Prabhu et al., 2020)."""

    def learn(self, exposure: Exposure) -> None:
        self.learner.reset()
        super().learn(exposure)
