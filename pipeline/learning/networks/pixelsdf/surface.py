"""The surface that a 2.5D sketch shows, as a tangent plane at each pixel.

Points are in the viewer frame with their coordinates first, (3, B, ...), since arithmetic across
a short last dimension is slow.
"""

from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from pipeline.geometry.camera import CAMERA_DISTANCE, intrinsics

FOCAL = float(intrinsics(1)[0, 0])
"""In widths of the image."""
RINGS = 3
"""How many rings of background around the silhouette take their neighbours' planes."""


def projected(points: Tensor) -> Tensor:
    """(2, ...): right and down from the image's top left corner, in widths of the image."""
    x, y, z = points
    return torch.stack([x, -y]).mul_(FOCAL / (CAMERA_DISTANCE - z)).add_(0.5)


def pixel_of(points: Tensor, side: int) -> Tensor:
    """The flat index of the pixel that each point falls in, or else of the nearest one."""
    column, row = projected(points).mul_(side).clamp_(0, side - 1).floor_()
    return column.add_(row, alpha=side).long()


def pixel_rays(side: int, device: torch.device) -> Tensor:
    """(3, S * S): the direction through each pixel's centre, with z = -1."""
    slopes = (torch.arange(side, device=device) + 0.5 - side / 2) / (side * FOCAL)
    x, y = torch.meshgrid(slopes, -slopes, indexing="xy")
    return torch.stack([x, y, -torch.ones_like(x)]).flatten(1)


def depth_at_centres(depth: Tensor, normals: Tensor, rays: Tensor) -> Tensor:
    """Resized maps (B, C, S, S) hold depths along other `rays` than their own pixels' centres.

    Each moves there along its tangent plane, by at most a few pixels' width.
    """
    side = depth.shape[-1]
    own = pixel_rays(side, depth.device).view(3, side, side)
    before, after = ((normals * these).sum(1, keepdim=True) for these in (rays, own))
    most = 3 / (side * FOCAL)
    return depth * (before / after.clamp(max=-1e-6)).clamp(1 - most, 1 + most)


def nearest_on_object(silhouettes: Tensor) -> tuple[Tensor, Tensor]:
    """For each pixel of (B, 1, S, S), flat: one nearby on the object, and the rings up to it."""
    reached = silhouettes.float()
    outside = 1 - reached.flatten(1)
    nearest = torch.arange(outside.shape[1], device=outside.device).expand_as(outside)
    for _ in range(RINGS):
        for kernel, padding in ((1, 3), (0, 1)), ((3, 1), (1, 0)):
            is_done = reached.flatten(1) > 0
            reached, neighbour = F.max_pool2d(reached, kernel, 1, padding, return_indices=True)
            nearest = nearest.where(is_done, nearest.gather(1, neighbour.flatten(1)))
        outside += 1 - reached.flatten(1)
    return nearest, outside


class Surface(NamedTuple):
    """Maps (B, S * S); or what they hold at some pixels, (B, ...)."""

    nx: Tensor
    ny: Tensor
    nz: Tensor
    offset: Tensor
    """Of the tangent plane from the origin, along the normal."""
    z: Tensor
    outside: Tensor
    """The pixel's ring around the silhouette: from 0, on the object, to `RINGS + 1`."""

    @classmethod
    def of(cls, sketches: Tensor) -> Self:
        """From sketches (B, 4, S, S) of normals and depth, which are 0 on the background."""
        *normals, depth = sketches.flatten(2).unbind(1)
        x, y, z = _back_projected(depth, sketches.shape[-1])
        offset = normals[0] * x + normals[1] * y + normals[2] * z
        planes = torch.stack([*normals, offset, z * (depth > 0)])
        nearest, outside = nearest_on_object(sketches[:, 3:] > 0)
        return cls(*torch.cat([planes.gather(2, nearest.expand_as(planes)), outside[None]]))

    @property
    def side(self) -> int:
        return round(self.z.shape[1] ** 0.5)

    @property
    def normals(self) -> Tensor:
        return torch.stack(self[:3])

    def points(self) -> Tensor:
        """(3, B, S * S): what each pixel of the object shows."""
        return _back_projected(CAMERA_DISTANCE - self.z, self.side)

    def at(self, pixels: Tensor) -> Self:
        flat = pixels.flatten(1)
        return type(self)(*(values.gather(1, flat).view_as(pixels) for values in self))

    def height(self, points: Tensor) -> Tensor:
        """The signed distance of points from the tangent planes."""
        x, y, z = points
        return (self.nx * x).addcmul_(self.ny, y).addcmul_(self.nz, z).sub_(self.offset)

    def around(self, points: Tensor) -> tuple[Self, Tensor]:
        """The four pixels around each of the points (3, B, N), and their weights (B, 4, N)."""
        side = self.side
        place = projected(points).mul_(side).sub_(0.5).clamp_(0, side - 1.001)
        (column, row), (right, down) = place.floor(), place.frac()
        first = column.add_(row, alpha=side).long()
        pixels = torch.stack([first, first + 1, first + side, first + side + 1], dim=1)
        left, up = 1 - right, 1 - down
        return self.at(pixels), torch.stack([up * left, up * right, down * left, down * right], 1)


def _back_projected(depth: Tensor, side: int) -> Tensor:
    points = depth * pixel_rays(side, depth.device)[:, None]
    points[2] += CAMERA_DISTANCE
    return points
