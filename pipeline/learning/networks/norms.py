"""Conditional batch norm, whose passes over the points cost as much as the decoder's layers."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class ConditionalNormReLU(nn.BatchNorm1d):
    """Batch norm whose scale and shift come from each object's code, then ReLU."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, width: int) -> None:
        super().__init__(width, affine=False)

    def forward(self, x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:  # type: ignore[override]
        """`x` is (B, N, width); `scale` and `shift` are (B, 1, width)."""
        if self.training and torch.compiler.is_compiling():  # the compiler fuses the passes itself
            statistics = self.running_mean, self.running_var
            normal = F.batch_norm(x.flatten(0, 1), *statistics, training=True).view_as(x)
            return (normal * scale + shift).relu().to(x.dtype)
        if self.training:
            return _OnBatchStatistics.apply(x, scale.to(x.dtype), shift.to(x.dtype), self)[0]
        # Fixed statistics fold into the scale and shift, which saves a pass over the points.
        scale = scale * torch.rsqrt(self.running_var + self.eps)
        shift = shift - self.running_mean * scale
        return torch.addcmul(shift.to(x.dtype), x, scale.to(x.dtype)).relu_()


class _OnBatchStatistics(torch.autograd.Function):
    """The sums that batch norm's gradient needs follow from those of the scale and the shift.

    It also returns all that the gradient is made from, so that autograd can differentiate it again.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, scale: Tensor, shift: Tensor, norm: Any) -> tuple[Tensor, ...]:
        statistics = norm.running_mean, norm.running_var
        normal, _, inverse_deviation = torch.native_batch_norm(
            x.flatten(0, 1), None, None, *statistics, True, norm.momentum, norm.eps
        )
        normal = normal.view_as(x)
        result = torch.addcmul(shift, normal, scale).relu_()
        ctx.save_for_backward(normal, inverse_deviation, scale, result)
        ctx.set_materialize_grads(False)
        return result, normal, inverse_deviation

    @staticmethod
    def backward(ctx: Any, gradient: Any, of_normal: Any, of_inverse: Any) -> tuple[Any, ...]:  # type: ignore[override]
        normal, inverse_deviation, scale, result = ctx.saved_tensors
        gradient = torch.zeros_like(result) if gradient is None else gradient
        gradient = torch.ops.aten.threshold_backward(gradient, result, 0)
        of_x = gradient * normal
        of_scale, of_shift = of_x.sum(1, keepdim=True), gradient.sum(1, keepdim=True)
        if torch.is_grad_enabled() or of_normal is not None or of_inverse is not None:
            of_normal = gradient * scale + (0 if of_normal is None else of_normal)
            slope = (of_normal * normal).mean((0, 1))
            if of_inverse is not None:
                slope = slope + of_inverse * inverse_deviation / normal[..., 0].numel()
            of_x = inverse_deviation * (of_normal - of_normal.mean((0, 1)) - slope * normal)
            return of_x, of_scale, of_shift, None
        gain, points = scale * inverse_deviation, normal.shape[1]
        slope, offset = (gain * torch.stack([of_scale, of_shift])).mean(1).div(-points).to(of_x)
        torch.addcmul(offset, normal, slope, out=of_x).addcmul_(gradient, gain.to(of_x))
        return of_x, of_scale, of_shift, None
