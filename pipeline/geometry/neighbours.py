"""Nearest neighbours from one point cloud to another, with as few searches as the answer needs.

A search costs ten times more when its target is far away, as most are for a poor prediction.
"""

import numpy as np
from pykdtree.kdtree import KDTree

from pipeline.geometry.triangles import lengths

# One query in this many is searched for in each pass, and lends its result to those around it.
STRIDES = (128, 16, 4)

_SPREAD_BITS = np.sum([((np.arange(1024) >> bit) & 1) << (3 * bit) for bit in range(10)], axis=0)


class Cloud:
    """(N, 3) float32 points and any normals, kept in an order in which neighbours lie together.

    The searches below are quick for queries in such an order, as another cloud's points are.
    """

    def __init__(self, points: np.ndarray, normals: np.ndarray | None = None) -> None:
        order = z_order(points)
        self.points = points.take(order, axis=0)
        self.normals = None if normals is None else normals.take(order, axis=0)
        self._tree = KDTree(self.points, leafsize=32)

    def nearest(self, queries: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The distances from each query to its `count` nearest points, and their indices."""
        return self._tree.query(np.ascontiguousarray(queries, np.float32), k=count)

    def shares_within(self, queries: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """For each radius, the exact share of the queries that have a point within it."""
        order, total = np.argsort(radii), len(queries)
        radii, counts = radii[order], np.zeros(len(radii) + 1)
        for stride in STRIDES:
            least, most = (_exceeded(bound, radii) for bound in self._bounds(queries, stride))
            unsure = least < most
            counts += np.bincount(most[~unsure], minlength=len(counts))
            queries, most = queries.compress(unsure, axis=0), most[unsure]
        # A search that need not look beyond a radius gives up sooner.
        for number, radius in enumerate(radii, 1):
            some = queries.compress(most == number, axis=0)
            distances, _ = self._tree.query(some, distance_upper_bound=1.001 * float(radius))
            counts += np.bincount(_exceeded(distances, radii[:number]), minlength=len(counts))
        return counts.cumsum()[order.argsort()] / total

    def _bounds(self, queries: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
        """Bounds on every query's distance, from a search for the middle one of each run."""
        middles = np.minimum(np.arange(0, len(queries), stride) + stride // 2, len(queries) - 1)
        leaders = queries[middles]
        distances, found = self.nearest(leaders)

        def for_all(values: np.ndarray) -> np.ndarray:
            return np.repeat(values, stride, axis=0)[: len(queries)]

        lower = for_all(distances) - lengths(queries - for_all(leaders))
        upper = lengths(queries - for_all(self.points.take(found, axis=0)))
        return lower, upper


def _exceeded(distances: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """How many of the radii each distance exceeds."""
    return (distances > radii[:, None]).sum(0, dtype=np.uint16)


def z_order(points: np.ndarray) -> np.ndarray:
    """An order in which points that follow one another are close together."""
    if len(points) == 0:
        return np.empty(0, np.int64)
    low, high = points.min(), points.max()
    x, y, z = ((points.T - low) * (1023 / float(high - low or 1))).astype(np.int64)
    codes = _SPREAD_BITS[x] | _SPREAD_BITS[y] << 1 | _SPREAD_BITS[z] << 2
    # With the index in the low bits, a plain sort does the work of a slower argsort.
    return np.sort(codes << 32 | np.arange(len(points))) & 0xFFFFFFFF
