"""Reading an item as it looks in its domain."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pipeline.corpus.views import scored_view
from pipeline.experiments.domains import Domain, poses_of, split_version
from pipeline.learning.data import Rng, Sample
from pipeline.seeding import generator
from pipeline.store.objects import Item

NEAREST_DEPTH = 0.01
"""Noise never takes an object's pixel to 0, which stands for the background."""
NO_DOMAIN = Domain("")


class DomainStore:
    """Any store, for the items of `Domain.version_of`. Other items are read as they are stored.

    A view's noise is always the same, as if it had been captured once.
    """

    def __init__(self, plain: Any, stores: Mapping[Domain, Any]) -> None:
        """A domain's store is the plain one, unless it has photographs of its own."""
        self.plain, self._stores = plain, {NO_DOMAIN: plain, **stores}
        self._domains = {domain.name: domain for domain in stores}

    @property
    def index(self) -> Any:
        return self.plain.index

    def split(self, item: Item) -> tuple[Domain, Item]:
        name, plain = split_version(item)
        return (self._domains[name], plain) if name in self._domains else (NO_DOMAIN, item)

    def items(self, class_name: str, split: str) -> list[Item]:
        return self.plain.items(class_name, split)

    def window(self, item: Item, name: str, count: int, rng: Rng) -> slice:
        return self.plain.window(self.split(item)[1], name, count, rng)

    def read(self, stage: str, item: Item, name: str, part: int | slice = np.s_[:]) -> np.ndarray:
        domain, plain = self.split(item)
        stored = self.plain.read(stage, plain, name, part)
        deviation = {"depth": domain.depth_noise, "normals": domain.normal_noise}.get(name)
        if not deviation:
            return stored
        if isinstance(part, slice):
            views = range(self.index.views)[part]
            return np.stack([self.read(stage, item, name, view) for view in views])
        inside, noisy = stored.any(-1) if name == "normals" else stored > 0, stored.copy()
        values = stored[inside] + _noise(stored[inside], deviation, *item, name, part)
        if name == "normals":
            noisy[inside] = values / np.linalg.norm(values, axis=-1, keepdims=True)
        else:
            noisy[inside] = values.clip(NEAREST_DEPTH)
        return noisy

    def render(self, item: Item, view: int, rng: Rng) -> Sample:
        domain, plain = self.split(item)
        return _changed(self._stores[domain].render(plain, view, rng), domain, *item, view)

    def picture(self, item: Item, rng: Rng) -> Sample:
        domain, plain = self.split(item)
        return _changed(self._stores[domain].picture(plain, rng), domain, *item)


def choose_view(data: Any, item: Item, rng: Rng) -> tuple[int, np.ndarray]:
    """A random view of an object, or the one that is scored, and its pose. A domain limits them."""
    domain, item = data.split(item) if isinstance(data, DomainStore) else (NO_DOMAIN, item)
    views = domain.views_of(item, data.index.views)
    view = views[int(rng.integers(len(views))) if rng else scored_view(*item, len(views))]
    return view, poses_of(*item, data.index.views)[view]


def _changed(sample: Sample, domain: Domain, *keys: object) -> Sample:
    """The same noise goes on a render and on its background, and so on any blend of them."""
    if domain.colour:
        sample = sample | {"background": np.full_like(sample["background"], domain.colour)}
    if domain.pixel_noise:
        noise = _noise(next(iter(sample.values()))[..., :3], 255 * domain.pixel_noise, *keys)
        sample = {name: pixels.copy() for name, pixels in sample.items()}
        for pixels in sample.values():
            pixels[..., :3] = np.rint(pixels[..., :3] + noise).clip(0, 255)
    return sample


def _noise(like: np.ndarray, deviation: float, *keys: object) -> np.ndarray:
    return deviation * generator("noise", *keys).standard_normal(like.shape, np.float32)
