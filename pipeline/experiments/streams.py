"""A stream, whose classes blur into each other."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Stream:
    """Each group of classes has a turn, and each item is moved from its place in that at random.

    So one group fades out as the next fades in.
    """

    blur: float
    """The share of the items that this takes out of their turn."""
    exposures: int | None = None
    """The stream is cut into this many equal parts; by default, into the turns."""

    def shares(self, turns: int) -> np.ndarray:
        """(turns, exposures): how much of each turn's data each exposure holds.

        What would fall beyond an end of the stream is mirrored back, so no part gets less.
        """
        starts = np.arange(turns)[:, None]
        cuts = np.linspace(0, turns, (self.exposures or turns) + 1)
        laps = math.ceil(self._reach / turns)
        before_cuts = sum(
            self._before(mirror + cuts - starts) - self._before(mirror - cuts - starts)
            for mirror in 2 * turns * np.arange(-laps, laps + 1)
        )
        return np.diff(before_cuts).round(9)

    @property
    def _reach(self) -> float:
        """An item moves by up to this many turns, either way and all distances alike."""
        return 2 * self.blur if self.blur <= 0.5 else 0.5 / (1 - self.blur)

    def _before(self, time: np.ndarray) -> np.ndarray:
        """The share that comes before `time`, of a turn that lasts from 0 to 1."""
        if (reach := self._reach) < 1e-4:
            return time.clip(0, 1)
        ends = time.clip(-reach, 1 + reach) + np.reshape([reach, -reach], (2, 1, 1))
        late, early = ends.clip(0, 1) ** 2 / 2 + (ends - 1).clip(0)  # the integral of a ramp
        return (late - early) / (2 * reach)


def whole_counts(shares: np.ndarray, total: int) -> np.ndarray:
    """`total` items by these shares. While they last, each share gets one, the largest first."""
    counts = np.zeros(len(shares), int)
    counts[np.argsort(-shares, kind="stable")[: min(total, np.count_nonzero(shares))]] = 1
    owed = (total * shares / shares.sum() - counts).clip(0)
    if left := total - counts.sum():
        counts += np.diff(np.rint(owed.cumsum() * left / owed.sum()), prepend=0).astype(int)
    return counts
