"""The few shapes that every built-in object is assembled from.

Objects are about 1 long, with y up, the front towards -z, and x = 0 as the plane of symmetry.
They are seen at 64 px and meshed on a coarse grid, so parts that matter are 0.06 thick or more.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

# What a part is made of. Each object draws its own colour for each finish.
Finish = Literal["body", "trim", "dark", "light", "glass"]
Span = tuple[float, float]


@dataclass(frozen=True)
class Part:
    """Vertices (V, 3) and triangles (F, 3) that face outwards. A convex part can hide another."""

    vertices: np.ndarray
    faces: np.ndarray
    convex: bool = False

    def moved(self, x: float = 0, y: float = 0, z: float = 0) -> "Part":
        return replace(self, vertices=self.vertices + np.array([x, y, z]))

    def scaled(self, x: float = 1, y: float = 1, z: float = 1) -> "Part":
        faces = self.faces if x * y * z > 0 else self.faces[:, ::-1]
        return replace(self, vertices=self.vertices * [x, y, z], faces=faces)

    def leaning(self, degrees: float) -> "Part":
        """Turned about the x axis, so that its top moves backwards (+z)."""
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return replace(self, vertices=self.vertices @ [[1, 0, 0], [0, cos, sin], [0, -sin, cos]])

    def paired(self) -> "Part":
        """With its mirror image on the other side of x = 0."""
        return self + self.scaled(x=-1)

    def at_corners(self) -> "Part":
        """With its mirror images in x and z: four legs from one."""
        return (self + self.scaled(z=-1)).paired()

    def __add__(self, other: "Part") -> "Part":
        vertices = np.concatenate([self.vertices, other.vertices])
        return Part(vertices, np.concatenate([self.faces, other.faces + len(self.vertices)]))


Parts = Iterator[tuple[Finish, Part]]


def loft(rings: ArrayLike, *, capped: bool = True, convex: bool = False) -> Part:
    """A skin over consecutive rings (K, N, 3), of which the first and last are convex."""
    points = np.asarray(rings, dtype=float)
    vertices = points.reshape(-1, 3)
    index = np.arange(len(vertices)).reshape(points.shape[:2])
    beside = np.roll(index, -1, axis=1)
    quads = np.stack([index[:-1], beside[:-1], beside[1:], index[1:]], axis=-1).reshape(-1, 4)
    skin = np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]])
    fan = np.array([(0, i, i + 1) for i in range(1, index.shape[1] - 1)])
    closed = np.concatenate([skin, index[0, fan[:, ::-1]], index[-1, fan]])
    faces = closed if capped else skin
    outwards = np.linalg.det(vertices[closed]).sum() > 0
    return Part(vertices, faces if outwards else faces[:, ::-1], convex)


def box(x: float | Span, y: float | Span, z: float | Span) -> Part:
    """Each side is a span (from, to), or one number for a size centred on 0."""
    (left, right), heights, (front, back) = (
        side if isinstance(side, tuple) else (-side / 2, side / 2) for side in (x, y, z)
    )
    plan = [(left, front), (right, front), (right, back), (left, back)]
    return loft([[(a, height, b) for a, b in plan] for height in heights], convex=True)


def slab(width: float, outline: Sequence[Span]) -> Part:
    """A convex side view of (z, y) points, `width` thick in x."""
    return loft([[(x, y, z) for z, y in outline] for x in (-width / 2, width / 2)], convex=True)


def sheet(corners: ArrayLike) -> Part:
    """One convex polygon (N, 3) with no thickness."""
    vertices = np.asarray(corners, dtype=float)
    return Part(vertices, np.array([(0, i, i + 1) for i in range(1, len(vertices) - 1)]))


def lathe(
    profile: Sequence[Span], sides: int = 12, *, squareness: float = 2, capped: bool = True
) -> Part:
    """A profile of (radius, y) points, turned about y along a `circle`."""
    x, z = circle(sides, squareness).T
    rings = [np.stack([radius * x, np.full(sides, y), radius * z], 1) for radius, y in profile]
    return loft(rings, capped=capped, convex=capped and len(profile) == 2)


def tube(sections: Sequence[tuple[float, float, float]], sides: int = 8) -> Part:
    """A round body along z, through sections of (z, radius, height of the centre)."""
    x, y = circle(sides).T
    return loft([np.stack([r * x, r * y + up, np.full(sides, z)], 1) for z, r, up in sections])


def rod(start: ArrayLike, end: ArrayLike, radius: float, sides: int = 6) -> Part:
    """A cylinder between two points. With 4 sides it is a square bar, 1.4 radii thick."""
    ends = np.array([start, end], dtype=float)
    axis = ends[1] - ends[0]
    across = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    frame = np.array([across, np.cross(axis, across)])
    frame /= np.linalg.norm(frame, axis=1, keepdims=True)
    return loft(ends[:, None] + radius * circle(sides) @ frame, convex=True)


def circle(sides: int, squareness: float = 2) -> np.ndarray:
    """(sides, 2) on the unit circle, whose corners fill out as `squareness` grows from 2.

    The points are half a step off the axes, so that flat sides face them.
    """
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    points = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return points / np.linalg.norm(points, ord=squareness, axis=1, keepdims=True)
