"""Scores of predicted pictures. Each takes (B, C, H, W) and gives one value per picture."""

import torch
import torch.nn.functional as F
from torch import Tensor

DEPTH_RATIO = 1.25
NORMAL_COSINE = 0.9
SSIM_WINDOW = 7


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
    return (hits & mask).flatten(1).sum(1) / mask.flatten(1).sum(1)


def scaled_ssim(first: Tensor, second: Tensor) -> Tensor:
    """(1 + SSIM) / 2 of pictures in 0-1, as scikit-image computes it by default."""
    products = torch.cat([first, second, first * first, second * second, first * second])
    x, y, xx, yy, xy = F.avg_pool2d(products, SSIM_WINDOW, stride=1).chunk(5)
    unbiased = SSIM_WINDOW**2 / (SSIM_WINDOW**2 - 1)
    covariance, variances = unbiased * (xy - x * y), unbiased * (xx - x * x + yy - y * y)
    luminance = (2 * x * y + 0.01**2) / (x * x + y * y + 0.01**2)
    structure = (2 * covariance + 0.03**2) / (variances + 0.03**2)
    return (1 + (luminance * structure).mean((1, 2, 3))) / 2
