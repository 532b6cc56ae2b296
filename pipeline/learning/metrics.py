"""Scores of predicted pictures. Each takes (B, C, H, W) and gives one value per picture."""

import torch
import torch.nn.functional as F
from torch import Tensor

DEPTH_RATIO = 1.25
NORMAL_COSINE = 0.9
SSIM_WINDOW, SSIM_SIGMA = 11, 1.5


def depth_accuracy(predicted: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    """The share of object pixels whose depth is within a ratio of 1.25, either way."""
    return _share((predicted < DEPTH_RATIO * truth) & (truth < DEPTH_RATIO * predicted), mask)


def normal_accuracy(predicted: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    """The share of object pixels whose normal has a cosine above 0.9 with the true one."""
    return _share(F.cosine_similarity(predicted, truth)[:, None] > NORMAL_COSINE, mask)


def iou(predicted: Tensor, truth: Tensor) -> Tensor:
    return _share(predicted & truth, predicted | truth)


def _share(hits: Tensor, mask: Tensor) -> Tensor:
    """NaN, and so not scored, where the mask is empty."""
    return (hits & mask).sum((1, 2, 3)) / mask.sum((1, 2, 3))


def scaled_ssim(first: Tensor, second: Tensor) -> Tensor:
    """(1 + SSIM) / 2 of pictures in 0-1, with the Gaussian window of Wang et al. (2004)."""
    size, reach = first.shape[-1], SSIM_WINDOW // 2
    pixels = torch.arange(size, device=first.device)
    offsets = pixels - pixels[reach : size - reach, None]
    window = torch.exp(-0.5 * (offsets / SSIM_SIGMA) ** 2) * (offsets.abs() <= reach)
    window /= window.sum(1, keepdim=True)
    products = torch.stack([first, second, first * first, second * second, first * second])
    x, y, xx, yy, xy = window @ products @ window.T
    luminance = (2 * x * y + 0.01**2) / (x * x + y * y + 0.01**2)
    structure = (2 * (xy - x * y) + 0.03**2) / (xx - x * x + yy - y * y + 0.03**2)
    return (1 + (luminance * structure).mean((1, 2, 3))) / 2
