"""A domain: the conditions under which objects or images are seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from pipeline.corpus.views import object_poses
from pipeline.store.objects import Item

poses_of = cache(object_poses)


@dataclass(frozen=True)
class Domain:
    """The defaults change nothing."""

    name: str
    elevation: tuple[float, float] | None = None
    """Of the camera above the object's xz plane, in degrees."""
    azimuth: tuple[float, float] | None = None
    """Of the camera about the object's y axis, in degrees from z towards x."""
    views: tuple[int, ...] = ()
    photographs: str = ""
    """The stamp of a folder of backgrounds."""
    colour: tuple[int, ...] = ()
    """Of a plain background."""
    depth_noise: float = 0
    normal_noise: float = 0
    pixel_noise: float = 0

    @property
    def limits_views(self) -> bool:
        return bool(self.elevation or self.azimuth or self.views)

    def views_of(self, item: Item, count: int) -> Sequence[int]:
        """Those of an object's `count` stored views that belong here. There may be none."""
        return _views(self, item, count) if self.limits_views else range(count)

    def version_of(self, item: Item) -> Item:
        """The item as it looks here. It keeps its class, and a memory need keep nothing else."""
        return Item(item.class_name, f"{self.name}:{item.id}")


def split_version(item: Item) -> tuple[str, Item]:
    """The domain's name and the item that `Domain.version_of` joined."""
    name, _, id = item.id.partition(":")
    return name, Item(item.class_name, id)


@cache
def _views(domain: Domain, item: Item, count: int) -> list[int]:
    x, y, z = poses_of(*item, count)[:, 2].T  # towards the camera, in the object's frame
    inside = np.isin(np.arange(count), domain.views or range(count))
    if domain.elevation:
        low, high = domain.elevation
        elevation = np.degrees(np.arctan2(y, np.hypot(x, z)))
        inside &= (low <= elevation) & (elevation <= high)
    if domain.azimuth:
        start, end = domain.azimuth
        inside &= (np.degrees(np.arctan2(x, z)) - start) % 360 <= ((end - start) % 360 or 360)
    return np.flatnonzero(inside).tolist()
