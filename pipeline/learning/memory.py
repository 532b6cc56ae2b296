"""The exemplar memory, and ways to choose what goes into it. It holds ids, never tensors."""

from collections.abc import Callable, Sequence

import numpy as np

from pipeline.seeding import stable_seed
from pipeline.store.objects import Item

Selection = Callable[[list[Item], int], list[Item]]
"""Chooses so many of one class's items, best first, so that any prefix is a fair choice too."""


class Memory:
    """Exemplars by class: a fixed `capacity` shared equally, or `per_class` for each."""

    def __init__(self, capacity: int = 0, per_class: int = 0, *, fill: bool = False) -> None:
        """With `fill`, the slots that do not divide evenly go to the earliest classes."""
        self.capacity, self.per_class, self.fill = capacity, per_class, fill
        self.exemplars: dict[str, list[Item]] = {}

    def quotas(self, seen: Sequence[str]) -> dict[str, int]:
        share, spare = divmod(self.capacity, len(seen))
        if not (self.fill or share == 0):
            spare = 0
        return {name: self.per_class or share + (rank < spare) for rank, name in enumerate(seen)}

    def update(self, seen: Sequence[str], items: Sequence[Item], select: Selection) -> None:
        """Choose exemplars anew for the classes of `items`, and cut the others' to make room."""
        offered = by_class(items)
        for name, quota in self.quotas(seen).items():
            if name in offered and quota:
                self.exemplars[name] = select(offered[name], min(quota, len(offered[name])))
            else:
                self.exemplars[name] = self.exemplars.get(name, [])[:quota]

    def items(self, classes: Sequence[str] | None = None) -> list[Item]:
        names = self.exemplars if classes is None else classes
        return [item for name in names for item in self.exemplars.get(name, [])]

    def state(self) -> dict[str, list[str]]:
        return {name: [item.id for item in items] for name, items in self.exemplars.items()}

    def restore(self, state: dict[str, list[str]]) -> None:
        self.exemplars = {name: [Item(name, id) for id in ids] for name, ids in state.items()}


def by_class(items: Sequence[Item]) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(item.class_name, []).append(item)
    return groups


def at_random(seed: int) -> Selection:
    """The same choice for every method that is compared under one seed."""

    def select(items: list[Item], count: int) -> list[Item]:
        return sorted(items, key=lambda item: stable_seed("exemplar", seed, *item))[:count]

    return select


def by_herding(features_of: Callable[[list[Item]], np.ndarray]) -> Selection:
    """Each next exemplar brings their mean unit feature closest to the class's (iCaRL)."""

    def select(items: list[Item], count: int) -> list[Item]:
        features = features_of(items)
        features = features / np.linalg.norm(features, axis=1, keepdims=True).clip(1e-12)
        mean = features.mean(0)
        wanted, chosen = mean.copy(), list[int]()
        for _ in range(count):
            closeness = features @ wanted
            closeness[chosen] = -np.inf
            chosen.append(int(closeness.argmax()))
            wanted += mean - features[chosen[-1]]
        return [items[index] for index in chosen]

    return select
