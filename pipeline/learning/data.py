"""Which samples make up each batch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pipeline.seeding import generator
from pipeline.store.objects import Item

Sample = dict[str, np.ndarray]
Rng = np.random.Generator | None
"""Training draws at random. None asks for the one fixed sample that scoring uses."""
Sampler = Callable[[Item, Rng], Sample]
RngState = Mapping[str, Any]


def stack(samples: Sequence[Sample]) -> Sample:
    return {name: np.stack([sample[name] for sample in samples]) for name in samples[0]}


class Drawn(NamedTuple):
    """A batch's samples before they are stacked."""

    samples: list[Sample]
    about: dict[str, list[Any]]
    """The `items`; and in training the `rng_states`, from which each can be drawn again."""


def draw(
    sample: Sampler,
    items: Sequence[Item],
    rng: np.random.Generator,
    again: Sequence[RngState] = (),
) -> Drawn:
    """A random sample of each item, or `again` those that were drawn from these states."""
    samples, states = [], []
    for row, item in enumerate(items):
        if again:
            rng.bit_generator.state = again[row]
        states.append(rng.bit_generator.state)
        samples.append(sample(item, rng))
    return Drawn(samples, {"items": list(items), "rng_states": states})


class Batches(ABC):
    """Batch n is the same whichever process loads it, and whatever was loaded before."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, number: int) -> Drawn: ...


class TrainingBatches(Batches):
    """Shuffled epochs laid end to end and cut into equal batches."""

    def __init__(
        self,
        sample: Sampler,
        items: Sequence[Item],
        key: int,
        *,
        batch_size: int,
        epochs: int,
        min_steps: int = 0,
    ) -> None:
        self.sample, self.items, self.key = sample, items, key
        self.batch_size = max(2, min(batch_size, len(items)))  # batch norm needs two
        self.steps = max(min_steps, -(-epochs * len(items) // self.batch_size))

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, step: int) -> Drawn:
        return draw(self.sample, self.items_of(step), generator(self.key, "step", step))

    def items_of(self, step: int) -> list[Item]:
        count, start = len(self.items), step * self.batch_size
        places = (divmod(place, count) for place in range(start, start + self.batch_size))
        return [self.items[_shuffle(self.key, epoch, count)[index]] for epoch, index in places]

    def epochs_after(self, steps: int) -> int:
        """How many whole passes over the items so many steps make."""
        return steps * self.batch_size // len(self.items)


class FixedBatches(Batches):
    """Each item's one fixed sample, in order."""

    def __init__(self, sample: Sampler, items: Sequence[Item], batch_size: int) -> None:
        self.sample, self.items, self.batch_size = sample, items, batch_size

    def __len__(self) -> int:
        return -(-len(self.items) // self.batch_size)

    def __getitem__(self, number: int) -> Drawn:
        items = list(self.items[number * self.batch_size : (number + 1) * self.batch_size])
        return Drawn([self.sample(item, None) for item in items], {"items": items})


@lru_cache(maxsize=2)
def _shuffle(key: int, epoch: int, count: int) -> np.ndarray:
    return generator(key, "epoch", epoch).permutation(count)
