"""Intervals over seeds and test items, by a paired bootstrap on both levels.

Every estimate resamples a class's items alike, and its seeds alike. So the draws of a difference,
a minimum or a rank are those of its parts, combined draw by draw, and pairing comes by itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.analysis.transfer import class_mean
from pipeline.seeding import generator

DRAWS = 4000
LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    draws: np.ndarray
    """(DRAWS,) values that other seeds and other test items might have given."""

    @property
    def interval(self) -> tuple[float, float]:
        tails = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        low, high = np.quantile(self.draws, tails, method="nearest")
        return float(low), float(high)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.draws - other.draws)

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.draws * factor)


def combined(function: Callable[[np.ndarray], np.ndarray], parts: Sequence[Estimate]) -> Estimate:
    """`function` takes an array (len(parts), N) to (N,)."""
    results = function(np.array([np.r_[part.value, part.draws] for part in parts]))
    return Estimate(float(results[0]), results[1:])


def over_seeds(values: Sequence[float]) -> Estimate:
    """The mean of one number a seed. With one seed, its draws do not vary.

    Plain resampling of three seeds would cover the truth 3 times in 4. So the residuals get normal
    weights and a chi-squared scale, which makes the interval Student's.
    """
    count, mean = len(values), float(np.mean(values))
    if count == 1:
        return Estimate(mean, np.full(DRAWS, mean))
    rng = generator("bootstrap", "seeds")
    weights = rng.standard_normal((DRAWS, count))
    scale = np.sqrt(count * rng.chisquare(count - 1, DRAWS))
    return Estimate(mean, mean + weights @ (np.array(values) - mean) / scale)


def over_items(seeds: Sequence[pd.Series]) -> Estimate:
    """The mean over seeds of `class_mean`. Each seed has a value, or NaN, by class and id.

    All seeds are scored on the same items, so items are resampled once for all of them. If the
    index has a level `stratum`, rows with one id are one item, which is resampled within that.
    """
    estimate = over_seeds([class_mean(values) for values in seeds])
    levels = ["stratum" if "stratum" in seeds[0].index.names else "class", "id"]
    parts = pd.concat(map(_shares, seeds)).groupby(levels).sum() / len(seeds)
    return Estimate(estimate.value, estimate.draws + _resampling_noise(parts))


def _shares(values: pd.Series) -> pd.Series:
    """What each item adds to `class_mean`.

    An item with no value gets its class's mean, so that it keeps its place in the pairing.
    """
    values = values.fillna(values.groupby("class").transform("mean")).dropna()
    classes = values.groupby("class")
    return values / classes.transform("size") / classes.ngroups


def _resampling_noise(parts: pd.Series) -> np.ndarray:
    """How the sum of `parts` changes as items are drawn anew within their classes."""
    # A lone item shows no spread, so such items stand in for one another.
    is_lone = parts.groupby(level=0).transform("size") == 1
    noise = np.zeros(DRAWS)
    for name, values in [(None, parts[is_lone]), *parts[~is_lone].groupby(level=0)]:
        if (count := len(values)) > 1:
            # Rao and Wu: drawing one item fewer corrects the variance of a small sample.
            picks = generator("bootstrap", "items", name).integers(count, size=(DRAWS, count - 1))
            noise += count * values.to_numpy()[picks].mean(1) - values.sum()
    return noise
