"""The replay buffer, and ways to choose what goes into it. It holds ids, never inputs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from pipeline.learning.data import RngState
from pipeline.learning.hardware import Batch
from pipeline.seeding import generator, stable_seed
from pipeline.store.objects import Item

Selection = Callable[[list[Item], int], list[Item]]
"""Chooses so many of one class's items, best first, so that any prefix is a fair choice too."""


class Memory:
    """Exemplars by class: a fixed `capacity` shared equally, or `per_class` for each."""

    def __init__(
        self, capacity: int = 0, per_class: int = 0, *, fill: bool = False, seed: int = 0
    ) -> None:
        """With `fill`, the slots that do not divide evenly go to the earliest classes."""
        self.capacity, self.per_class, self.fill, self.seed = capacity, per_class, fill, seed
        self.exemplars: dict[str, list[Item]] = {}
        self.outputs: dict[Item, tuple[RngState, Tensor]] = {}
        """What the network once gave for an exemplar, with the state that its sample came from."""
        self.offered: dict[str, int] = {}
        """How many samples of each class the reservoir has seen."""

    @property
    def size(self) -> int:
        return sum(map(len, self.exemplars.values()))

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
        self.outputs = {item: self.outputs[item] for item in self.items() if item in self.outputs}

    def add(self, batch: Batch, outputs: Tensor | None = None) -> None:
        """Reservoir sampling (Vitter, 1985): all samples ever added are equally likely to be kept.

        An item that is chosen a second time takes its own place, so that none is kept twice.
        """
        rng = generator("reservoir", self.seed, sum(self.offered.values()))
        for row, item in enumerate(batch["items"]):
            self.offered[item.class_name] = self.offered.get(item.class_name, 0) + 1
            if self.per_class:  # a reservoir for each class
                classes, room, count = [item.class_name], self.per_class, self.offered[item[0]]
            else:
                classes, room, count = None, self.capacity, sum(self.offered.values())
            place = int(rng.integers(count))
            size = len(self.exemplars.get(item.class_name, ())) if classes else self.size
            if size >= room and place >= room:
                continue
            if item not in self.exemplars.setdefault(item.class_name, []):
                if size >= room:
                    evicted = self.items(classes)[place]
                    self.exemplars[evicted.class_name].remove(evicted)
                    self.outputs.pop(evicted, None)
                self.exemplars[item.class_name].append(item)
            if outputs is not None:
                self.outputs[item] = batch["rng_states"][row], outputs[row].detach().float().clone()

    def draw(self, count: int, rng: np.random.Generator) -> list[Item]:
        """So many different exemplars at random, or all if there are fewer."""
        items = self.items()
        return [items[i] for i in rng.choice(len(items), min(count, len(items)), replace=False)]

    def items(self, classes: Sequence[str] | None = None) -> list[Item]:
        names = self.exemplars if classes is None else classes
        return [item for name in names for item in self.exemplars.get(name, [])]

    def state(self) -> dict[str, Any]:
        ids = {name: [item.id for item in items] for name, items in self.exemplars.items()}
        outputs = [(*item, *kept) for item, kept in self.outputs.items()]
        return {"memory": ids, "reservoir": {"offered": dict(self.offered), "outputs": outputs}}

    def restore(self, state: dict[str, Any]) -> None:
        ids, reservoir = state["memory"], state["reservoir"]
        self.exemplars = {name: [Item(name, id) for id in ids[name]] for name in ids}
        self.outputs = {Item(*row[:2]): row[2:] for row in reservoir["outputs"]}
        self.offered = dict(reservoir["offered"])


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
