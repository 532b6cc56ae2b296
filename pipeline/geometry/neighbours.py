"""Distances from one point cloud to another."""

import numpy as np
from pykdtree.kdtree import KDTree


def nearest(queries: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (N,) distance from each query to its nearest target, and that target's index."""
    return KDTree(targets).query(queries)


def shares_within(queries: np.ndarray, targets: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """For each radius, the share of the queries that have a target within it."""
    distances = KDTree(targets).query(queries, distance_upper_bound=float(radii.max()) * 1.01)[0]
    return np.array([np.mean(distances <= radius) for radius in radii])
