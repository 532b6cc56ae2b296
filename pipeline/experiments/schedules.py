"""Which classes each exposure teaches."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat, takewhile
from typing import Literal

import numpy as np

from pipeline.experiments.domains import Domain
from pipeline.experiments.streams import Stream
from pipeline.seeding import generator, stable_seed

Exposures = tuple[tuple[str, ...], ...]
"""The classes of exposure 1, 2, ... Exposure 0 is the untrained model and teaches none."""


@dataclass(frozen=True)
class Schedule:
    """A rule for grouping classes into exposures."""

    kind: Literal["single", "repeated", "batch", "warm-start", "listed", "stream", "domains"]
    classes: Literal["all", "core"] = "all"
    per_exposure: int = 1
    repeats: int = 1
    at_most: int | None = None
    """Use only this many of the classes, the same ones for every seed."""
    only: tuple[str, ...] = ()
    """Instead, use just these."""
    sizes: tuple[int, ...] = ()
    """Of the first exposures. The others have `per_exposure` classes."""
    listed: Exposures = ()
    """The exposures themselves, which no seed changes."""
    stream: Stream | None = None
    domains: tuple[Domain, ...] = ()
    """One for each exposure. A batch run takes them all at once."""

    def pool(self, every: Sequence[str], core: Sequence[str]) -> list[str]:
        """The classes that it teaches."""
        named = seen_by(self.listed, len(self.listed)) or self.only
        offered = class_order(core if self.classes == "core" else every, seed="subset")
        return list(named) or offered[: self.at_most]

    def exposures(
        self, every: Sequence[str], core: Sequence[str], seed: int, first: Sequence[str] = ()
    ) -> Exposures:
        """The class groups for one seed, before a stream blurs them or domains repeat them.

        The classes of `first` come first, in their order.
        """
        order = class_order(self.pool(every, core), seed, first)
        if self.listed or not order:
            return self.listed
        if self.kind in ("batch", "domains"):
            return (tuple(sorted(order)),)
        if self.kind == "repeated":
            return _repeated(order, self.repeats, self.per_exposure, generator("repeats", seed))
        if self.kind == "warm-start":
            rest = [name for name in order if name not in core]
            return (tuple(sorted(core)), *in_groups(rest, self.per_exposure)) if core else ()
        return in_groups(order, self.per_exposure, self.sizes)


def seen_by(exposures: Exposures, number: int) -> tuple[str, ...]:
    """The classes taught up to and in exposure `number`, in order of arrival."""
    return tuple(dict.fromkeys(name for classes in exposures[:number] for name in classes))


def share_of_steps(steps: int, number: int, exposures: int) -> int:
    """What exposure `number` takes of a run's steps: as even a share as can be, and at least 1."""
    return max(1, steps * number // exposures - steps * (number - 1) // exposures)


def class_order(classes: Sequence[str], seed: int | str, first: Sequence[str] = ()) -> list[str]:
    """A shuffle that all runs of one seed share; one more class leaves the others' order alone."""
    rest = sorted(set(classes) - set(first), key=lambda name: stable_seed("order", seed, name))
    return [name for name in dict.fromkeys(first) if name in classes] + rest


def in_groups(order: Sequence[str], size: int, first_sizes: Sequence[int] = ()) -> Exposures:
    """Cut into groups of `first_sizes`, and then of `size` until no class is left."""
    left = iter(order)
    groups = (tuple(islice(left, count)) for count in chain(first_sizes, repeat(size)))
    return tuple(takewhile(bool, groups))


def _repeated(order: Sequence[str], repeats: int, size: int, rng: np.random.Generator) -> Exposures:
    """Each class `repeats` times at random, and never twice in one exposure."""
    size = min(size, len(order))
    left = np.full(len(order), repeats)
    exposures = []
    for to_go in range(-(-left.sum() // size), 0, -1):
        # A race of exponential clocks draws without replacement, in proportion to what is left.
        finish = rng.exponential(size=len(order)) / np.maximum(left, 1)
        finish[left == to_go] = -1  # these must be in every exposure from here on
        chosen = [index for index in np.argsort(finish, kind="stable") if left[index]][:size]
        left[chosen] -= 1
        exposures.append(tuple(order[index] for index in chosen))
    return tuple(exposures)
