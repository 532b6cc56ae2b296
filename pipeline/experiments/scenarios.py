"""A schedule laid out for one seed: which items each exposure teaches, and how they are scored."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from pipeline.experiments.domains import Domain, split_version
from pipeline.experiments.schedules import Exposures
from pipeline.experiments.streams import Stream, whole_counts
from pipeline.seeding import stable_seed
from pipeline.store.objects import Item


class Scenario:
    """Class-incremental: an exposure holds all the items of its classes."""

    def __init__(self, exposures: Exposures) -> None:
        self.exposures = exposures
        """The classes that each exposure holds."""
        self.scored_exposures = exposures
        """What each exposure teaches, under the names that its scores have."""
        self.turn_ends: dict[str, int] = {}
        """In a stream, the exposure in which each class's turn ends."""
        self.shaping: list[object] = []
        """Whatever decides an exposure's items, beyond the schedule, its classes and their data."""

    def part(self, items: list[Item], number: int, split: str = "train") -> list[Item]:
        """What exposure `number` holds of all the items that one of its classes has in a split."""
        return items

    def tested(self, items: list[Item], most: int | None) -> list[Item]:
        """What is scored of one class's test items."""
        return items[:most]

    def scored_as(self, item: Item) -> Item:
        """The row of a tested item in the stored scores."""
        return item


class StreamScenario(Scenario):
    """Each training item is in one exposure, at or near its class's turn."""

    def __init__(
        self, stream: Stream, turns: Exposures, counts: Mapping[str, int], seed: int
    ) -> None:
        """`counts` are the classes' training items, if known. A class needs one to be anywhere."""
        self._seed, self._shares = seed, {}
        for classes, shares in zip(turns, stream.shares(len(turns)), strict=True):
            for name in classes:
                reached = whole_counts(shares, counts.get(name, len(shares))) > 0
                self._shares[name] = shares * reached
        held = np.transpose(list(self._shares.values())) > 0
        names = list(self._shares)
        super().__init__(tuple(tuple(names[i] for i in np.flatnonzero(row)) for row in held))
        self.shaping = [turns, self.exposures]
        for turn, classes in enumerate(turns, 1):
            end = math.ceil(turn * len(held) / len(turns))
            for name in classes:  # one of very few items may come only after its turn
                self.turn_ends[name] = max(end, 1 + int(np.flatnonzero(self._shares[name])[0]))

    def part(self, items: list[Item], number: int, split: str = "train") -> list[Item]:
        if split != "train" or not items:
            return items
        counts = whole_counts(self._shares[items[0].class_name], len(items))
        dealt = sorted(items, key=lambda item: stable_seed("stream", self._seed, *item))
        return dealt[counts[: number - 1].sum() : counts[:number].sum()]


class DomainScenario(Scenario):
    """Domain-incremental: every exposure holds every class, and scores are by domain."""

    def __init__(
        self,
        classes: tuple[str, ...],
        groups: Sequence[Sequence[Domain]],
        views: int,
        *,
        are_renders: bool,
    ) -> None:
        """`groups` are each exposure's domains. Renders have the ids `<object>/<view>`."""
        super().__init__((classes,) * len(groups))
        self.scored_exposures = tuple(tuple(domain.name for domain in group) for group in groups)
        self._groups, self._views, self._are_renders = groups, views, are_renders

    def part(self, items: list[Item], number: int, split: str = "train") -> list[Item]:
        return self._versions(self._groups[number - 1], items, None)

    def tested(self, items: list[Item], most: int | None) -> list[Item]:
        every = dict.fromkeys(domain for group in self._groups for domain in group)
        return self._versions(list(every), items, most)

    def scored_as(self, item: Item) -> Item:
        name, plain = split_version(item)
        return Item(name, "/".join(plain))

    def _versions(
        self, domains: Sequence[Domain], items: list[Item], most: int | None
    ) -> list[Item]:
        return [
            domain.version_of(item)
            for domain in domains
            for item in islice((item for item in items if self._shows(domain, item)), most)
        ]

    def _shows(self, domain: Domain, item: Item) -> bool:
        if not (self._are_renders and domain.limits_views):
            return bool(domain.views_of(item, self._views))
        id, _, view = item.id.rpartition("/")
        return int(view) in domain.views_of(Item(item.class_name, id), self._views)
