"""Which voxels can be reached from outside a mesh, once its narrow gaps are closed."""

from functools import cached_property

import cc3d
import numpy as np

from pipeline.geometry.triangles import area_vectors, lengths

# In voxels. Samples this close leave no hole that one dilation does not close.
SAMPLE_SPACING = 0.7
# Bounds the memory that a mesh with a vast area of inner parts can take.
SAMPLES_AT_ONCE = 100_000


class Flood:
    """The voxels that a flood from the border reaches, around triangles thickened by `dilation`.

    Everything is in the grid's frame: voxel (i, j, k) is the unit cube with that lowest corner.
    The (F, 3, 3) `corners` must stay `Flood.margin(dilation)` away from the planes through 0.
    """

    def __init__(self, corners: np.ndarray, dilation: int) -> None:
        self.dilation = dilation
        x, y, z = (int(n + self.margin(dilation)) + 1 for n in corners.max(axis=(0, 1)))
        self.shape = x, y, z + -z % 8  # so that a row packs into whole bytes
        self._strides = (self.shape[1] * self.shape[2], self.shape[2], 1)

        walls = np.zeros(np.prod(self.shape), bool)
        for batch in _batches(corners.astype(np.float32)):
            walls[self._voxel_of(_cover(batch))] = True
        free = ~self._dilated(walls, dilation)
        labels = cc3d.connected_components(
            free.reshape(self.shape), connectivity=6, binary_image=True
        ).ravel()
        self._reached = labels == labels[0]

    @staticmethod
    def margin(dilation: int) -> float:
        """Room for the flood to pass around. The fraction keeps flat sides off voxel borders."""
        return dilation + 2.5

    def reaches(self, points: np.ndarray) -> np.ndarray:
        """Whether each of (N, 3) points is in a flooded voxel, or beyond the grid."""
        return self._reached[self._voxel_of(points)]

    def comes_near(self, points: np.ndarray) -> np.ndarray:
        """Whether each point is within a few voxels of the flood, as one in a nook is."""
        return self._nearly_reached[self._voxel_of(points)]

    def shore(self) -> np.ndarray:
        """The (S, 3) centres of the flooded voxels that touch a dry one."""
        voxels = np.flatnonzero(self._reached & self._dilated(~self._reached, 1))
        return np.stack(np.unravel_index(voxels, self.shape), axis=1).astype(np.float32) + 0.5

    @cached_property
    def _nearly_reached(self) -> np.ndarray:
        return self._dilated(self._reached, self.dilation + 2)

    def _voxel_of(self, points: np.ndarray) -> np.ndarray:
        x, y, z = (
            np.clip(points[:, axis], 0, size - 1).astype(np.int32)
            for axis, size in enumerate(self.shape)
        )
        return x * self._strides[0] + y * self._strides[1] + z

    def _dilated(self, voxels: np.ndarray, steps: int) -> np.ndarray:
        """The work is done on bits. Shifts wrap from row to row, but only within the margin."""
        packed = np.packbits(voxels)
        for _ in range(steps):
            grown = packed | packed * 2 | packed >> 1
            grown[1:] |= packed[:-1] * 128
            grown[:-1] |= packed[1:] >> 7
            for stride in (self._strides[0] // 8, self._strides[1] // 8):
                grown[stride:] |= packed[:-stride]
                grown[:-stride] |= packed[stride:]
            packed = grown
        return np.unpackbits(packed).view(bool)


def _batches(corners: np.ndarray) -> list[np.ndarray]:
    """Runs of triangles that take about `SAMPLES_AT_ONCE` points to cover."""
    areas, extents = lengths(area_vectors(corners)), lengths(np.ptp(corners, axis=1))
    batch = np.cumsum(areas / SAMPLE_SPACING**2 + extents / SAMPLE_SPACING) // SAMPLES_AT_ONCE
    return np.split(corners, np.flatnonzero(np.diff(batch)) + 1)


def _cover(corners: np.ndarray) -> np.ndarray:
    """Points all over (F, 3, 3) triangles, in rows along the longest side to suit slivers."""
    sides = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)
    longest, faces = sides.argmax(axis=1), np.arange(len(corners))
    a, b, apex = (corners[faces, (longest + i) % 3] for i in range(3))
    heights = 2 * lengths(area_vectors(corners)) / np.maximum(sides.max(axis=1), 1e-12)
    starts, ends = _steps(a, apex, heights), _steps(b, apex, heights)
    return _steps(starts, ends, lengths(ends - starts))


def _steps(starts: np.ndarray, ends: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Even steps along each segment, both ends included: as many as its span needs."""
    counts = (spans / SAMPLE_SPACING).astype(np.int64) + 2
    index = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    step = (ends - starts) / (counts - 1).astype(np.float32)[:, None]
    points = np.repeat(step, counts, axis=0)
    points *= index.astype(np.float32)[:, None]
    points += np.repeat(starts, counts, axis=0)
    return points
