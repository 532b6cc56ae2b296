"""Nearest neighbours from one point cloud to another, with as few searches as the answer needs.

A search costs ten times more when its target is far away, as most are for a poor prediction.
"""

import numpy as np
from pykdtree.kdtree import KDTree

from pipeline.geometry.triangles import lengths

# One query in this many is searched for in each pass, and lends its result to those around it.
STRIDES = (64, 8)
MOST_MATCHES = 35_000

_SPREAD_BITS = np.sum([((np.arange(1024) >> bit) & 1) << (3 * bit) for bit in range(10)], axis=0)


class Neighbours:
    """From (N, 3) queries to (M, 3) targets, both float32."""

    def __init__(self, queries: np.ndarray, targets: np.ndarray) -> None:
        self._order = z_order(queries)
        self._queries = queries.take(self._order, axis=0)
        self._targets = targets
        self._tree = KDTree(targets)

    def matches(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Indices of queries, of their nearest targets, and the distances between the two.

        These are for taking means: beyond `MOST_MATCHES` queries, an evenly spread sample.
        """
        stride = -(-len(self._queries) // MOST_MATCHES)
        distances, targets = self._tree.query(np.ascontiguousarray(self._queries[::stride]))
        return self._order[::stride], targets, distances

    def shares_within(self, radii: np.ndarray) -> np.ndarray:
        """For each radius, the exact share of the queries that have a target within it."""
        counts = np.zeros(len(radii))
        queries = self._queries
        for stride in STRIDES:
            if len(queries) < stride:
                continue
            lower, upper = self._bounds(queries, stride)
            unsure = np.zeros(len(queries), bool)
            for radius in radii:
                unsure |= (lower <= radius) & (radius < upper)
            counts += _count_within(upper[~unsure], radii)
            queries = queries.compress(unsure, axis=0)
        counts += _count_within(self._tree.query(queries)[0], radii)
        return counts / len(self._queries)

    def _bounds(self, queries: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
        """Bounds on every query's distance, from a search for the middle one of each run."""
        middles = np.minimum(np.arange(0, len(queries), stride) + stride // 2, len(queries) - 1)
        leaders = queries[middles]
        distances, found = self._tree.query(leaders)

        def for_all(values: np.ndarray) -> np.ndarray:
            return np.repeat(values, stride, axis=0)[: len(queries)]

        lower = for_all(distances) - lengths(queries - for_all(leaders))
        upper = lengths(queries - for_all(self._targets[found]))
        return lower, upper


def _count_within(distances: np.ndarray, radii: np.ndarray) -> list[int]:
    return [np.count_nonzero(distances <= radius) for radius in radii]


def z_order(points: np.ndarray) -> np.ndarray:
    """An order in which points that follow one another are close together."""
    if len(points) == 0:
        return np.empty(0, np.int64)
    low, high = points.min(), points.max()
    x, y, z = ((points.T - low) * (1023 / float(high - low or 1))).astype(np.int64)
    codes = _SPREAD_BITS[x] | _SPREAD_BITS[y] << 1 | _SPREAD_BITS[z] << 2
    # With the index in the low bits, a plain sort does the work of a slower argsort.
    return np.sort(codes << 32 | np.arange(len(points))) & 0xFFFFFFFF
