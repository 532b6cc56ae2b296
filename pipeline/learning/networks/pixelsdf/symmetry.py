"""Planes of symmetry, found by searching one 2.5D view. Nothing here is learned.

A normalised object is centred on its bounding box, so if it is symmetric about one of its own
axes, the plane passes through the origin. That leaves only the plane's normal to find.
"""

import math
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from pipeline.geometry.camera import CAMERA_DISTANCE
from pipeline.learning.networks.pixelsdf.surface import FOCAL, Surface, pixel_of

DIRECTIONS, CANDIDATES, POINTS = 300, 4, 96
"""The normals that are tried first, how many of them are refined, and the points that judge."""
FIRST_TOLERANCE = 0.05
REFINEMENTS = ((0.07, 0.035), (0.04, 0.025), (0.02, 0.018), (0.012, 0.012), (0.006, 0.01))
"""Each round's step, in radians, and the distance within which a mirror image matches."""
CONTRADICTION, UNSEEN = 8, 0.5
"""Against a match's 1: the cost of a mirror image in empty space, and of one that could have
been seen but is hidden."""


def mirror_planes(surface: Surface, count: int) -> tuple[Tensor, Tensor]:
    """The unit normals (B, count, 3) of the best planes, and how well each fits: at most 1."""
    points, normals = _spread_over(surface)
    directions, neighbours = _hemisphere(points.device)
    planes = directions.expand(len(points), -1, -1)
    fit = _fit(surface, points[..., ::3], normals[..., ::3], planes, FIRST_TOLERANCE)
    is_peak = fit >= fit[:, neighbours].amax(-1)
    planes = directions[fit.where(is_peak, fit - 2 * CONTRADICTION).topk(CANDIDATES).indices]
    for step, tolerance in REFINEMENTS:
        tried = _around(planes, step)
        fits = _fit(surface, points, normals, tried.flatten(1, 2), tolerance)
        fit, best = fits.view(tried.shape[:3]).max(-1)
        planes = tried.take_along_dim(best[..., None, None], 2).squeeze(2)
    fit, order = fit.topk(count)
    return planes.take_along_dim(order[..., None], 1), fit


def reflections(planes: Tensor) -> Tensor:
    """The matrices (..., 3, 3) that mirror space in planes through the origin."""
    return torch.eye(3, device=planes.device) - 2 * planes[..., None] * planes[..., None, :]


def _fit(
    surface: Surface, points: Tensor, normals: Tensor, planes: Tensor, tolerance: float
) -> Tensor:
    """(B, M): how well the view bears out the images of its points (B, 3, K) in each plane."""
    mirrors = reflections(planes).permute(2, 0, 1, 3)
    images, turned = mirrors @ points, mirrors @ normals
    seen = surface.at(pixel_of(images, surface.side))
    height = seen.height(images).div_(tolerance)
    in_front = (images[2] - seen.z).div_(tolerance)
    pixel = CAMERA_DISTANCE / (FOCAL * surface.side)
    beside = seen.outside.sub_(1).mul_(0.7 * pixel / tolerance)

    cosine = (seen.nx * turned[0]).addcmul_(seen.ny, turned[1]).addcmul_(seen.nz, turned[2])
    match = (1 - height**2).relu_().mul_(cosine.sub_(1).div_(8 * tolerance).add_(1).relu_())
    match.mul_((4 + pixel / tolerance - in_front.abs()).minimum(1 - beside).clamp_(0, 1))
    in_empty_space = height.minimum(in_front).sub_(0.7).maximum(beside).clamp_(0, 1)
    unseen = turned[2].sub_(0.2).relu_().mul_(1 - match)
    return match.sub_(in_empty_space, alpha=CONTRADICTION).sub_(unseen, alpha=UNSEEN).mean(-1)


def _spread_over(surface: Surface) -> tuple[Tensor, Tensor]:
    """Points (B, 3, POINTS) at even steps through the object's pixels, and their normals."""
    counts = (surface.outside == 0).cumsum(1)
    shares = (torch.arange(POINTS, device=counts.device) + 0.5) / POINTS
    pixels = torch.searchsorted(counts, (shares * counts[:, -1:]).ceil().long())
    points = surface.points().take_along_dim(pixels[None], 2)
    return points.transpose(0, 1), surface.at(pixels).normals.transpose(0, 1)


def _around(planes: Tensor, step: float) -> Tensor:
    """(B, M, 7, 3): each normal, and six that are `step` radians from it."""
    first = F.normalize(planes.cross(planes.roll(1, -1) + planes.roll(2, -1).abs(), -1), dim=-1)
    angles = torch.arange(6, device=planes.device)[:, None] * (math.pi / 3)
    ring = angles.cos() * first[:, :, None] + angles.sin() * planes.cross(first, -1)[:, :, None]
    return F.normalize(planes[:, :, None] + step * F.pad(ring, (0, 0, 1, 0)), dim=-1)


@cache
def _hemisphere(device: torch.device) -> tuple[Tensor, Tensor]:
    """Unit vectors on a Fibonacci spiral, and the indices of each one's nearest neighbours."""
    number = torch.arange(DIRECTIONS, device=device) + 0.5
    z, angle = number / DIRECTIONS, number * math.pi * (3 - math.sqrt(5))
    radius = (1 - z**2).sqrt()
    directions = torch.stack([radius * angle.cos(), radius * angle.sin(), z], dim=1)
    return directions, (directions @ directions.T).abs().topk(9).indices
