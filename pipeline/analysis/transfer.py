"""Learning curves, backward transfer and forward transfer (section 3)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.settings.schedules import Exposures


@dataclass(frozen=True)
class ScoreMatrix:
    """One metric of one seed of a run."""

    values: np.ndarray
    """(exposures + 1, classes). Row 0 is the untrained model; NaN means not scored."""
    classes: tuple[str, ...]
    exposures: Exposures

    @classmethod
    def of(cls, cells: Sequence[tuple[int, str, float]], exposures: Exposures) -> "ScoreMatrix":
        """From (exposure, class, value) triples."""
        columns = {name: i for i, name in enumerate(sorted({name for _, name, _ in cells}))}
        values = np.full((len(exposures) + 1, len(columns)), np.nan)
        for exposure, name, value in cells:
            values[exposure, columns[name]] = value
        return cls(values, tuple(columns), exposures)

    @property
    def first_taught(self) -> np.ndarray:
        """The exposure that first teaches each class; infinite for a held-out class."""
        numbered = reversed(list(enumerate(self.exposures, 1)))
        first = {name: number for number, classes in numbered for name in classes}
        return np.array([first.get(name, math.inf) for name in self.classes])

    def curve(self, over: str = "seen") -> np.ndarray:
        """The mean at exposure 0, 1, ... over `seen`, `future`, `held-out` or `all` classes."""
        first, now = self.first_taught, np.arange(len(self.values))[:, None]
        chosen = {
            "seen": first <= now,
            "future": (first > now) & np.isfinite(first),
            "held-out": np.isinf(first),
            "all": np.True_,
        }[over]
        return np.array([_mean(row) for row in np.where(chosen, self.values, np.nan)])

    @property
    def final(self) -> float:
        return float(self.curve()[-1])

    @property
    def backward_transfer(self) -> float:
        """Mean gain from a class's first exposure to the end. NaN for a single exposure."""
        last = len(self.exposures)
        return _mean(
            scores[last] - scores[int(first)]
            for scores, first in zip(self.values.T, self.first_taught, strict=True)
            if first < last
        )

    @property
    def forward_transfer(self) -> float:
        """Mean gain over the untrained model just before a class's first exposure."""
        return _mean(
            scores[int(first) - 1] - scores[0]
            for scores, first in zip(self.values.T, self.first_taught, strict=True)
            if 1 < first < math.inf
        )


def _mean(values: Iterable[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return float(sum(known) / len(known)) if known else math.nan
