"""A stream, whose classes blur into each other."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Stream:
    """Each group of classes has a turn, and its items are spread evenly over a longer stretch."""

    blur: float
    """The share of that stretch that lies outside the turn, half before and half after."""
    exposures: int | None = None
    """The stream is cut into this many equal parts; by default, into the turns."""

    def shares(self, turns: int) -> np.ndarray:
        """(turns, exposures): how much of each turn's data each exposure holds.

        What would fall beyond an end of the stream is mirrored back, so every part is equally full.
        """
        margin = self.blur / (1 - self.blur) / 2
        starts = np.arange(turns)[:, None] - margin
        cuts = np.linspace(0, turns, (self.exposures or turns) + 1)

        def before_cuts(end: np.ndarray) -> np.ndarray:
            """How much of the stretch from 0 to `end` lies before each cut, once mirrored."""
            laps, rest = np.divmod(end, 2 * turns)
            return 2 * laps * cuts + np.minimum(rest, cuts) + (rest + cuts - 2 * turns).clip(0)

        lengths = np.diff(before_cuts(starts + 1 + 2 * margin) - before_cuts(starts))
        return (lengths * (1 - self.blur)).round(9)


def whole_counts(shares: np.ndarray, total: int) -> np.ndarray:
    """`total` items by these shares. While they last, each share gets one, the largest first."""
    counts = np.zeros(len(shares), int)
    counts[np.argsort(-shares, kind="stable")[: min(total, np.count_nonzero(shares))]] = 1
    owed = (total * shares / shares.sum() - counts).clip(0)
    if left := total - counts.sum():
        counts += np.diff(np.rint(owed.cumsum() * left / owed.sum()), prepend=0).astype(int)
    return counts
