"""From stored arrays to what networks see. All of it runs on batches, on the device."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pipeline.learning.hardware import Batch

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)
JITTER = 0.25
"""Brightness and contrast vary by up to this share."""


def planes(maps: Tensor, size: int) -> Tensor:
    """Sketches (B, S, S[, C]) as floats (B, C, size, size), never blending across an edge."""
    maps = maps.float().view(*maps.shape[:3], -1).permute(0, 3, 1, 2)
    return maps if maps.shape[-1] == size else F.interpolate(maps, size, mode="nearest-exact")


def sketch_input(batch: Batch, size: int, background_depth: float) -> Tensor:
    """(B, 4, size, size): normals mapped to 0-1 and absolute depth, less the background's values.

    The background is then 0, like the padding of the first convolution.
    """
    depth = planes(batch["depth"], size)
    normals = planes(batch["normals"], size)
    return torch.cat([normals / 2, (depth - background_depth).where(depth > 0, 0)], dim=1)


def picture(batch: Batch, size: int) -> Tensor:
    """(B, 3, size, size) in 0-1: a photograph, or a render laid over its background."""
    if "rgba" in batch:
        rgba = batch["rgba"] / 255
        pixels = torch.lerp(batch["background"] / 255, rgba[..., :3], rgba[..., 3:])
    else:
        pixels = batch["rgb"] / 255
    pixels = pixels.permute(0, 3, 1, 2)
    if pixels.shape[-1] == size:
        return pixels
    return F.interpolate(pixels, size, mode="bilinear", antialias=pixels.shape[-1] > size)


def standardised(pictures: Tensor) -> Tensor:
    """On the scale that ImageNet weights expect."""
    mean, deviation = pictures.new_tensor([IMAGENET_MEAN, IMAGENET_DEVIATION])[..., None, None]
    return (pictures - mean) / deviation


def cropped_and_flipped(pictures: Tensor, draws: Tensor) -> Tensor:
    """Pad by an eighth, which is 4 of CIFAR's 32 pixels, and crop. `draws` (B, 3) are in [0, 1)."""
    count, _, size, _ = pictures.shape
    pad = size // 8
    padded = F.pad(pictures.permute(0, 2, 3, 1), (0, 0, pad, pad, pad, pad))
    along = torch.arange(size, device=pictures.device)
    rows, columns = ((draws[:, :2, None] * (2 * pad + 1)).long() + along).unbind(1)
    columns = columns.where(draws[:, 2:] < 0.5, columns.flip(1))
    each = torch.arange(count, device=pictures.device)[:, None, None]
    return padded[each, rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2)


def jittered(pictures: Tensor, draws: Tensor) -> Tensor:
    """Vary brightness and contrast. `draws` (B, 2) are in [0, 1)."""
    brightness, contrast = (1 + JITTER * (2 * draws - 1))[..., None, None, None].unbind(1)
    mean = pictures.mean((1, 2, 3), keepdim=True)
    return (brightness * (mean + contrast * (pictures - mean))).clamp(0, 1)
