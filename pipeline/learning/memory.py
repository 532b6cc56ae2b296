"""The replay buffer, and ways to choose what goes into it. It holds ids, never inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pipeline.learning.data import RngState
from pipeline.learning.hardware import Batch
from pipeline.seeding import stable_seed
from pipeline.store.objects import Item

Selection = Callable[[list[Item], int], list[Item]]
"""Chooses so many of one class's items, best first, so that any prefix is a fair choice too."""


@dataclass
class KeptOutputs:
    """What the network once gave for an exemplar."""

    values: Tensor
    rng_state: RngState
    """What draws the same sample again."""
    times: int = 1
    """How often the exemplar has been added."""


class Memory:
    """Exemplars by class: a fixed `capacity` shared equally, or `per_class` for each."""

    def __init__(
        self, capacity: int = 0, per_class: int = 0, *, fill: bool = False, seed: int = 0
    ) -> None:
        """With `fill`, the slots that do not divide evenly go to the earliest classes."""
        self.capacity, self.per_class, self.fill, self.seed = capacity, per_class, fill, seed
        self.exemplars: dict[str, list[Item]] = {}
        self.outputs: dict[Item, KeptOutputs] = {}
        self.offered: dict[str, float] = {}
        """How many items each class's exemplars were chosen from."""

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
                chosen = select(offered[name], min(quota, len(offered[name])))
                self._merge(name, chosen, set(offered[name]))
            self.exemplars[name] = self.items([name])[:quota]
        self._drop_outputs_of_the_evicted()

    def add(self, batch: Batch, outputs: Tensor | None = None) -> None:
        """Reservoir sampling: all items ever added are equally likely to be kept, none twice.

        Each item has one random rank, and the lowest ranks stay, so epochs give no second chances.
        A kept item's `outputs` are equally likely to be from any of the times that it was added.
        """
        lowest, candidates = at_random(self.seed), [*dict.fromkeys(self.items() + batch["items"])]
        if self.per_class:
            groups = by_class(candidates).items()
            self.exemplars = {name: lowest(group, self.per_class) for name, group in groups}
        else:
            self.exemplars = by_class(lowest(candidates, self.capacity))
        self._drop_outputs_of_the_evicted()
        if outputs is not None:
            self._keep_outputs(batch, outputs.detach())

    def draw(
        self, count: int, rng: np.random.Generator, *, with_outputs: bool = False
    ) -> list[Item]:
        """So many exemplars at random, unless there are none. None repeats before all have come."""
        items = [item for item in self.items() if not with_outputs or item in self.outputs]
        return [items[i] for i in np.resize(rng.permutation(len(items)), count)] if items else []

    def items(self, classes: Sequence[str] | None = None) -> list[Item]:
        names = self.exemplars if classes is None else classes
        return [item for name in names for item in self.exemplars.get(name, [])]

    def outputs_of(self, items: Sequence[Item], device: str) -> Tensor:
        """Those of a checkpoint move to the device when they are first needed, and stay there."""
        for item in items:
            self.outputs[item].values = self.outputs[item].values.to(device)
        return torch.stack([self.outputs[item].values for item in items])

    def state(self) -> dict[str, Any]:
        ids = {name: [item.id for item in items] for name, items in self.exemplars.items()}
        rows = [(*item, *vars(kept).values()) for item, kept in self.outputs.items()]
        return {"memory": ids, "reservoir": {"offered": dict(self.offered), "outputs": rows}}

    def restore(self, state: dict[str, Any]) -> None:
        ids, rows = state["memory"], state["reservoir"]["outputs"]
        self.exemplars = {name: [Item(name, id) for id in ids[name]] for name in ids}
        self.outputs = {Item(*row[:2]): KeptOutputs(*row[2:]) for row in rows}
        self.offered = dict(state["reservoir"]["offered"])

    def _merge(self, name: str, chosen: list[Item], offered: set[Item]) -> None:
        """A class may come in parts, such as domains. Any prefix holds each in its proportion."""
        kept = self.items([name])
        earlier = [item for item in kept if item not in offered]
        before = self.offered.get(name, len(kept)) * len(earlier) / max(1, len(kept))
        parts = (earlier, before), (chosen, len(offered))
        places = [((n + 0.5) / size, item) for part, size in parts for n, item in enumerate(part)]
        self.exemplars[name] = [item for _, item in sorted(places)]
        self.offered[name] = before + len(offered)

    def _keep_outputs(self, batch: Batch, outputs: Tensor) -> None:
        exemplars = set(self.items())
        for row, item in enumerate(batch["items"]):
            if item not in exemplars:
                continue
            times = self.outputs[item].times + 1 if item in self.outputs else 1
            if stable_seed("outputs", self.seed, *item, times) % times == 0:
                values = outputs[row].to(torch.float32, copy=True)
                self.outputs[item] = KeptOutputs(values, batch["rng_states"][row])
            self.outputs[item].times = times

    def _drop_outputs_of_the_evicted(self) -> None:
        self.outputs = {item: self.outputs[item] for item in self.items() if item in self.outputs}


def by_class(items: Sequence[Item]) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(item.class_name, []).append(item)
    return groups


def at_random(seed: int) -> Selection:
    """The same choice for every method that is compared under one seed."""

    def select(items: list[Item], count: int) -> list[Item]:
        return sorted(items, key=partial(_rank, seed))[:count]

    return select


@lru_cache(maxsize=1 << 16)  # the reservoir asks for every exemplar's at every step
def _rank(seed: int, item: Item) -> int:
    return stable_seed("exemplar", seed, *item)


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
