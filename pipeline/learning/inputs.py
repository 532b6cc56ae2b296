"""From stored arrays to what networks see. All of it runs on batches, on the device."""

from functools import cache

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
    return _resized(maps, size).float()


def sketch_input(batch: Batch, size: int, background_depth: float) -> Tensor:
    """(B, 4, size, size): normals mapped to 0-1 and absolute depth, less the background's values.

    The background is then 0, like the padding of the first convolution.
    """
    depth, normals = planes(batch["depth"], size), _resized(batch["normals"], size)
    if "turn" in batch:
        normals = (batch["turn"] @ normals.flatten(2).float()).view_as(normals)
    result = depth.new_empty(len(depth), 4, size, size)
    result[:, :3].copy_(normals).mul_(0.5)
    on_object = torch.sign(depth, out=result[:, 3:])
    torch.sub(depth, on_object, alpha=background_depth, out=on_object)
    return result


def picture(batch: Batch, size: int) -> Tensor:
    """(B, 3, size, size) in 0-1: a photograph, or a render laid over its background."""
    if "rgba" in batch:
        rgba = _planar(batch["rgba"])
        pixels = _planar(batch["background"]).lerp(rgba[:, :3], rgba[:, 3:] / 255).div_(255)
    else:
        pixels = _planar(batch["rgb"]) / 255
    if pixels.shape[-1] == size:
        return pixels
    return F.interpolate(pixels, size, mode="bilinear", antialias=pixels.shape[-1] > size)


def standardised(pictures: Tensor) -> Tensor:
    """On the scale that ImageNet weights expect."""
    mean, deviation = _imagenet_scale(pictures.device)
    return (pictures - mean).div_(deviation)


def turned(pictures: Tensor, turns: Tensor) -> Tensor:
    """What the camera sees after `turns` (B, 3, 3): quarter turns and mirrorings about its axis."""
    size = pictures.shape[-1]
    along = torch.arange(size, device=pictures.device)
    # How far a step right, and a step up, in the result moves in the picture's flat index.
    right, up = (turns[:, :2, :1] - size * turns[:, :2, 1:2]).long().unbind(1)
    top_left = (size - 1) * (size + 1 + up - right) // 2
    return _taken(pictures, top_left - up * along, right * along)


def cropped_and_flipped(pictures: Tensor, draws: Tensor) -> Tensor:
    """Pad with 4 pixels of zeros, crop, and mirror half. `draws` (B, 3) are in [0, 1)."""
    size, pad = pictures.shape[-1], 4
    along = torch.arange(size, device=pictures.device)
    rows, columns = ((draws[:, :2, None] * (2 * pad + 1)).long() + along).unbind(1)
    columns = columns.where(draws[:, 2:] < 0.5, columns.flip(1))
    return _taken(F.pad(pictures, 4 * [pad]), rows * (size + 2 * pad), columns)


def jittered(pictures: Tensor, draws: Tensor) -> Tensor:
    """Vary brightness and contrast. `draws` (B, 2) are in [0, 1)."""
    brightness, contrast = (1 + JITTER * (2 * draws - 1))[..., None, None, None].unbind(1)
    mean = pictures.mean((1, 2, 3), keepdim=True)
    return (brightness * (mean + contrast * (pictures - mean))).clamp(0, 1)


def augmented_as_e2e(pictures: Tensor, draws: Tensor) -> Tensor:
    """The authors' augmentation, after Castro et al. (2018), standardised. `draws` are (B, 6).

    A third of the pictures change in brightness and a third in contrast. Half are cropped.
    """
    kind, amount = draws[:, 3, None, None, None], 2 * draws[:, 4, None, None, None] - 1
    mean, _ = _imagenet_scale(pictures.device)
    brightness, contrast = (kind < 1 / 3) * amount * 63 / 255, 1 + (kind >= 2 / 3) * amount * 0.8
    pictures = (mean + contrast * (pictures - mean) + brightness).clamp_(0, 1)
    offsets = draws[:, :2].where(draws[:, 5:] < 0.5, 0.5)
    return cropped_and_flipped(standardised(pictures), torch.cat([offsets, draws[:, 2:3]], dim=1))


def _resized(maps: Tensor, size: int) -> Tensor:
    """(B, S, S[, C]) to (B, C, size, size) by nearest pixels, in the type that it has."""
    index = _nearest(maps.shape[1], maps[0, 0, 0].numel(), size, maps.device)
    # Each type takes the route that is fastest on a CPU.
    if maps.dtype == torch.float32:
        taken = maps.flatten(1).index_select(1, index)
    else:
        values = maps.view(torch.int16) if maps.dtype == torch.float16 else maps
        taken = values.flatten(1).gather(1, index.expand(len(maps), -1))
    return taken.view(maps.dtype).view(len(maps), -1, size, size)


def _planar(pictures: Tensor) -> Tensor:
    """(B, S, S, C) as floats (B, C, S, S). Arithmetic across so few channels would be slow."""
    return pictures.permute(0, 3, 1, 2).contiguous().float()


def _taken(pictures: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """New pictures, whose pixel [i, j] is the one at flat index `rows[:, i] + columns[:, j]`."""
    index = (rows[:, :, None] + columns[:, None]).flatten(1)[:, None]
    taken = pictures.flatten(2).gather(2, index.expand(-1, pictures.shape[1], -1))
    return taken.unflatten(2, (rows.shape[1], -1))


@cache
def _nearest(stored: int, channels: int, size: int, device: torch.device) -> Tensor:
    """Where each value of a resized (C, size, size) lies in a flattened (stored, stored, C)."""
    along = (2 * torch.arange(size, device=device) + 1) * stored // (2 * size)
    pixels = along[:, None] * stored + along
    return (pixels * channels + torch.arange(channels, device=device)[:, None, None]).flatten()


@cache
def _imagenet_scale(device: torch.device) -> Tensor:
    """Made once, since copying numbers to a GPU makes the host wait for it."""
    return torch.tensor([IMAGENET_MEAN, IMAGENET_DEVIATION], device=device)[..., None, None]
