"""The overlap of two solids, each known by points on its surface and their normals."""

import numpy as np
from scipy import ndimage

from pipeline.geometry.neighbours import Cloud, z_order
from pipeline.geometry.triangles import dot

PROBES = 32_768
DELEGATES = 64
"""Probes that decide the side of a whole region."""
VOXEL = 4
"""In mean distances between neighbouring points: too wide to slip through a gap between them."""
# Roberts's additive sequence, which fills a cube far more evenly than random points do.
_SPREAD = (0.5 + np.arange(PROBES)[:, None] * 1.2207440846057595 ** -np.arange(1, 4)) % 1
_SPREAD = _SPREAD[z_order(_SPREAD)]


def volume_iou(predicted: Cloud, true: Cloud) -> float:
    """Each solid is probed in its own box, so that a wild prediction costs the truth no probes."""
    if min(len(predicted.points), len(true.points)) < 4:
        return 0.0
    prediction, truth = _Solid(predicted), _Solid(true)
    near, beyond = truth.probes(), prediction.probes()
    in_truth, in_prediction = truth.holds(near), prediction.holds(near)
    union = (in_truth | in_prediction).sum() * truth.box_volume
    union += prediction.holds(beyond[~truth.in_box(beyond)]).sum() * prediction.box_volume
    return float((in_truth & in_prediction).sum() * truth.box_volume / union) if union else 0.0


class _Solid:
    """What lies behind a cloud's surface. Its normals may all point out, or all point in."""

    def __init__(self, cloud: Cloud) -> None:
        assert cloud.normals is not None
        self.cloud, self.normals = cloud, cloud.normals
        some = np.s_[:: -(-len(cloud.points) // 5000)]
        points = cloud.points[some].astype(float)
        self.sign = np.sign(dot(points - points.mean(0), self.normals[some]).sum())

        self.axes = np.linalg.eigh(np.cov(points.T))[1]
        along = self.axes.T @ cloud.points.T
        self.low, self.high = along.min(1), along.max(1)
        self.box_volume = np.prod(self.high - self.low)

        spacing = cloud.nearest(points, 2)[0][:, 1].mean()
        self.voxel = max(VOXEL * spacing, (self.high - self.low).max() / 96) or 1
        occupied = np.zeros(self._voxels(self.high[:, None])[:, 0] + 3, bool)
        occupied[*self._voxels(along)] = True
        self.regions = ndimage.label(~ndimage.maximum_filter(occupied, 3))[0]
        """Connected stretches of empty voxels, numbered from 1. Those beside a point are 0."""

    def probes(self) -> np.ndarray:
        """Evenly spread in the box around the solid that follows its principal axes."""
        return (self.low + _SPREAD * (self.high - self.low)) @ self.axes.T

    def in_box(self, probes: np.ndarray) -> np.ndarray:
        along = probes @ self.axes
        return ((self.low <= along) & (along <= self.high)).all(1)

    def holds(self, probes: np.ndarray) -> np.ndarray:
        """From afar a normal may mislead, so the probes of one region share a majority's answer."""
        inside, rows = np.zeros(len(probes), bool), np.flatnonzero(self.in_box(probes))
        regions = self.regions[*self._voxels(self.axes.T @ probes[rows].T)]
        for region in np.unique(regions):
            members = rows[regions == region]
            asked = members[:: -(-len(members) // DELEGATES)] if region else members
            behind = self._behind_surface(probes[asked])
            inside[members] = behind.mean() > 0.5 if region else behind
        return inside

    def _behind_surface(self, probes: np.ndarray) -> np.ndarray:
        _, found = self.cloud.nearest(probes)
        return self.sign * dot(self.cloud.points[found] - probes, self.normals[found]) > 0

    def _voxels(self, along: np.ndarray) -> np.ndarray:
        return ((along - self.low[:, None]) / self.voxel).astype(int) + 2
