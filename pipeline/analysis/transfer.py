"""Learning curves, transfer and forgetting (section 3), from one seed's matrix of scores."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from pipeline.analysis.moments import first_exposures
from pipeline.experiments.metrics import Metric
from pipeline.experiments.schedules import Exposures

Classes = Literal["seen", "future", "held-out", "all"]


def class_mean(values: pd.Series) -> float:
    """The mean over classes of the mean over a class's items, of those that have a value."""
    return float(values.groupby(level="class").mean().mean())


@dataclass(frozen=True)
class ScoreMatrix:
    """One metric of one seed of a run, by class or by test item.

    Each statistic gives a value for every row, or NaN where it does not apply. `class_mean` makes
    that a number, and `over_items` a number with an interval.
    """

    values: pd.DataFrame
    """Rows are indexed by `class`, or by `class` and `id`; columns are exposures 0, 1, ...

    Exposure 0 is the untrained model, and NaN means not scored.
    """
    exposures: Exposures
    taught: Mapping[str, int]
    """As from `taught_exposures`."""
    metric: Metric
    blind: pd.Series | None = None
    """What each row scored, once taught, from another item's input."""

    @cached_property
    def first(self) -> np.ndarray:
        """The exposure in which each row's class first appears; infinite if it is held out."""
        return self._by_row(first_exposures(self.exposures))

    @cached_property
    def partial(self) -> np.ndarray:
        """Which of exposures 0, 1, ... scored none of the classes that only earlier ones taught.

        A mean over the seen classes would there be one over the newest, so there is none.
        """
        names = self.values.index.get_level_values("class")
        is_new = np.transpose([names.isin(classes) for classes in ((), *self.exposures)])
        is_due = self._by_row(self.taught)[:, None] == self.values.columns.to_numpy()
        earlier = self._are("seen") & ~is_new & ~is_due
        return earlier.any(0) & ~(earlier & self.values.notna().to_numpy()).any(0)

    def held_at(self, scores: pd.Series) -> "ScoreMatrix":
        """As if each row had this score at every exposure."""
        return replace(self, values=(0 * self.values.fillna(0)).add(scores, axis=0))

    def curve(self, over: Classes = "seen") -> np.ndarray:
        """The mean over those classes at exposure 0, 1, ..."""
        counted = self._are(over) & (~self.partial | (over == "held-out"))
        return self.values.where(counted).groupby(level="class").mean().mean().to_numpy()

    def at(self, exposure: int, over: Classes = "seen") -> pd.Series:
        return self.values[exposure].where(self._are(over)[:, exposure])

    def final(self, over: Classes = "seen") -> pd.Series:
        return self.at(len(self.exposures), over)

    def when_taught(self) -> pd.Series:
        return self._each_at(self._by_row(self.taught))

    def backward_transfer(self) -> pd.Series:
        """The change from when a class was taught to the end, if anything was taught after it."""
        return (self.final() - self.when_taught()).where(self._can_be_forgotten)

    def forward_transfer(self) -> pd.Series:
        """The change from the untrained model to just before a class first appears."""
        return (self._each_at(self.first - 1) - self.values[0]).where(self.first > 1)

    def forgetting(self) -> pd.Series:
        """How much worse a class ends than its best since it appeared (Chaudhry et al., 2018).

        The best exposure is the class's: each item's own best would add noise to forgetting.
        """
        earlier = (self.metric.sign * self.values.where(self._are("seen"))).iloc[:, :-1]
        means = earlier.groupby(level="class").transform("mean").fillna(-math.inf)
        best = self._each_at(means.to_numpy().argmax(1)).where(means.max(axis=1) > -math.inf)
        is_known = self._can_be_forgotten & ~self.partial.any()
        return self.metric.sign * (best - self.final()).where(is_known)

    def average(self) -> pd.Series:
        """Each row's part in the mean of the curve over seen classes, from exposure 1 on."""
        seen = self._are("seen")
        values = self.values.where(seen).loc[:, seen.any(0)]
        items = values.groupby(level="class").transform("count")
        classes = values.groupby(level="class").count().gt(0).sum()
        if not classes.all() or self.partial.any():  # only some exposures have a mean
            return self.values[0] * math.nan
        parts = (values / items / classes).sum(axis=1, min_count=1) / len(classes)
        counts = parts.groupby(level="class").transform("count")
        return parts * counts * parts.groupby(level="class").count().gt(0).sum()

    def above_chance(self) -> "ScoreMatrix":
        """Less what a classifier scores, as a mean over classes, if it ignores its input."""
        ever = self.held_at(self.values.mean(axis=1)).values
        classes = ever.where(self._are("seen")).groupby(level="class").count().gt(0).sum()
        return replace(self, values=self.values - 1 / classes)

    @property
    def _can_be_forgotten(self) -> np.ndarray:
        return self._by_row(self.taught) < len(self.exposures)

    def _are(self, classes: Classes) -> np.ndarray:
        """Which cells belong to such a class."""
        first, now = np.broadcast_arrays(self.first[:, None], np.arange(len(self.exposures) + 1))
        return {
            "seen": first <= now,
            "future": (first > now) & np.isfinite(first),
            "held-out": np.isinf(first),
            "all": now >= 0,
        }[classes]

    def _by_row(self, exposures: Mapping[str, int]) -> np.ndarray:
        names = self.values.index.get_level_values("class")
        return np.array([exposures.get(name, math.inf) for name in names])

    def _each_at(self, exposures: np.ndarray) -> pd.Series:
        """Each row's value at an exposure of its own, or NaN if that is infinite."""
        known = np.isfinite(exposures)
        columns = np.where(known, exposures, 0).astype(int)
        values = self.values.to_numpy()[np.arange(len(columns)), columns]
        return pd.Series(values, self.values.index).where(known)
