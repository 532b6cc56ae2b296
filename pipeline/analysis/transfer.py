"""Learning curves, backward transfer and forward transfer (section 3)."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pipeline.experiments.schedules import Exposures
from pipeline.store.objects import Item

Moment = Literal["untrained", "first", "before", "taught", "end"]
"""Exposure 0 or 1; the one before a class's first, or that one; or the last."""
Classes = Literal["seen", "earlier", "later", "first", "held-out"]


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
        return _first_taught(self.classes, self.exposures)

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


@dataclass(frozen=True)
class ItemScores:
    """The same for single test items, which an interval needs."""

    values: np.ndarray
    """(exposures + 1, items)."""
    items: Sequence[Item]
    exposures: Exposures

    def at(self, moment: Moment, classes: Classes) -> dict[Item, float]:
        """`earlier` classes come before the last exposure, and `later` ones after the first."""
        first = _first_taught([item.class_name for item in self.items], self.exposures)
        last, taught = len(self.exposures), np.isfinite(first)
        chosen = {
            "seen": taught,
            "earlier": first < last,
            "later": taught & (first > 1),
            "first": first == 1,
            "held-out": ~taught,
        }[classes]
        rows = {"untrained": 0, "first": 1, "before": first - 1, "taught": first, "end": last}
        columns = np.flatnonzero(chosen)
        when = np.broadcast_to(np.asarray(rows[moment]), first.shape)[columns].astype(int)
        values = self.values[when, columns].tolist()
        return {self.items[column]: value for column, value in zip(columns, values, strict=True)}

    def by_object(self) -> "ItemScores":
        """For renders, whose ids are `<object>/<view>`: views of one object are not independent.

        An object weighs as much as its views did, so that no class's mean changes.
        """
        owners = [Item(name, id.rpartition("/")[0]) for name, id in self.items]
        columns = {owner: column for column, owner in enumerate(dict.fromkeys(owners))}
        views, objects = (Counter(item.class_name for item in each) for each in (owners, columns))
        sums = np.zeros((len(columns), len(self.values)))
        np.add.at(sums, [columns[owner] for owner in owners], self.values.T)
        weights = [objects[name] / views[name] for name, _ in columns]
        return ItemScores(sums.T * weights, list(columns), self.exposures)

    def gain(self, start: Moment, end: Moment, classes: Classes) -> dict[Item, float]:
        before = self.at(start, classes)
        return {item: value - before[item] for item, value in self.at(end, classes).items()}


def _first_taught(classes: Sequence[str], exposures: Exposures) -> np.ndarray:
    numbered = reversed(list(enumerate(exposures, 1)))
    first = {name: number for number, taught in numbered for name in taught}
    return np.array([first.get(name, math.inf) for name in classes])


def _mean(values: Iterable[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return float(sum(known) / len(known)) if known else math.nan
