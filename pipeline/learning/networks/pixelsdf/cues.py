"""What a 2.5D sketch says about the space around it, before any learning.

The sketch is read under G symmetries: as it is, mirrored in each plane that the search finds,
and mirrored in the origin, which completes anything like a box or a cylinder. The factors here
only bring values to about the range of -1 to 1, or pick the scale at which a tanh resolves them.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from pipeline.learning.networks.pixelsdf.surface import RINGS, Surface, pixel_of
from pipeline.learning.networks.pixelsdf.symmetry import mirror_planes, reflections

FARTHEST = 0.1
"""Beyond this distance from a tangent plane, only the side matters."""


class Sketch(NamedTuple):
    surface: Surface
    symmetries: Tensor
    """(B, G, 3, 3): the identity, the mirrorings in planes, and that in the origin."""
    fits: Tensor
    """(B, planes): how well the view bears each plane out, from -1 to 1."""

    @classmethod
    def of(cls, sketches: Tensor, planes: int) -> Self:
        surface = Surface.of(sketches)
        normals, fits = mirror_planes(surface, planes)
        same = torch.eye(3, device=fits.device).expand(len(fits), 1, 3, 3)
        return cls(surface, torch.cat([same, reflections(normals), -same], 1), (4 * fits).tanh())

    def packed(self) -> list[Tensor]:
        """Columns for the encoder's output, which has to be one tensor."""
        return [*self.surface, self.symmetries.flatten(1), self.fits]

    @classmethod
    def unpacked(cls, rows: Tensor, side: int, planes: int) -> Self:
        *maps, symmetries, fits = rows.split([*[side**2] * 6, 9 * (planes + 2), planes], dim=1)
        return cls(Surface(*maps), symmetries.unflatten(1, (-1, 3, 3)), fits)

    @staticmethod
    def channels(planes: int) -> int:
        """Of `maps`."""
        return 8 + 6 * (planes + 1)

    def maps(self) -> list[Tensor]:
        """Each (B, S * S): the visible side, and the far side that each symmetry would give."""
        surface = self.surface
        on_object = (surface.outside == 0).float()
        points, normals = surface.points().transpose(0, 1), surface.normals.transpose(0, 1)
        maps = [on_object, surface.outside / RINGS, *(1.5 * points[:, :2]).unbind(1)]
        maps += [4 * surface.z, *(surface.normals * on_object)]
        for number in range(1, self.symmetries.shape[1]):
            images, turned = (self.symmetries[:, number] @ these for these in (points, normals))
            is_far_side = (on_object * (turned[:, 2] < 0))[:, None]
            values = torch.cat([is_far_side, 4 * images[:, 2:], turned], 1).mul_(is_far_side)
            pixels = pixel_of(images.transpose(0, 1), surface.side)[:, None].expand_as(values)
            sums = torch.zeros_like(values).scatter_add_(2, pixels, values)
            covered, z, *normal = (sums / sums[:, :1].clamp(min=1)).unbind(1)
            is_plane = number <= self.fits.shape[1]
            trust = self.fits[:, number - 1, None] if is_plane else 4 * surface.z - z
            maps += [covered, z, *normal, covered * trust]
        return maps

    def images(self, points: Tensor) -> Tensor:
        """Points (B, N, 3) under each symmetry: (3, B, G * N)."""
        return (self.symmetries @ points.mT[:, None]).permute(2, 0, 1, 3).flatten(2)

    @staticmethod
    def cue_count(planes: int) -> int:
        """Of `cues`."""
        return 10 * (planes + 2) + 2 * planes + 2

    def cues(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """How the `images` of N points lie to the visible surface.

        Gives cues (B, C, N), and (B, G, N) each of the heights above the tangent planes and of
        the distances in front of the surface, along the line of sight.
        """
        pixels, weights = self.surface.around(images)
        heights = pixels.height(images[:, :, None]).clamp_(-FARTHEST, FARTHEST)
        gaps = images[2, :, None] - pixels.z
        # Across a jump in depth, the pixels on the point's own side speak for it.
        votes = weights * (1 - 8 * gaps.abs()).clamp_(min=0.02) * ((pixels.outside == 0) + 0.1)
        votes /= votes.sum(1, keepdim=True)
        height, gap, nx, ny, nz = ((votes * v).sum(1) for v in (heights, gaps, *pixels[:3]))
        in_front, outside = ((weights * v).sum(1) for v in ((30 * gaps).tanh(), pixels.outside))
        spread = 40 * heights.amin(1), 40 * heights.amax(1)
        scaled = 20 * height, 80 * height, 4 * gap, 20 * gap, 2 * outside - 1, *spread
        each = torch.stack([*scaled, in_front, outside / RINGS, nz], dim=1).tanh_()

        shape = len(each), self.symmetries.shape[1], -1
        z, nx, ny = (values.view(shape) for values in (images[2], nx, ny))
        nearer = (5 * (z[:, 1:-1] - z[:, :1])).tanh_()
        fits = self.fits[..., None].expand_as(nearer)
        cues = [each.view(len(each), -1, z.shape[2]), nx[:, :1], ny[:, :1], nearer, fits]
        return torch.cat(cues, dim=1), height.view(shape), gap.view(shape)
