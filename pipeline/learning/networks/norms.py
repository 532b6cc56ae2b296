"""Conditional batch norm, whose passes over the points cost as much as the decoder's layers.

Features are (N, B, width), with the points first. Seen as (N, B x width), each object's channels
are columns of their own, so torch's batch norm kernels can scale and sum them in one pass.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

aten = torch.ops.aten
EPSILON = 1e-5


class ConditionalNormReLU(nn.BatchNorm1d):
    """Batch norm whose scale and shift come from each object's code, then ReLU."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, width: int) -> None:
        super().__init__(width, EPSILON, affine=False)

    def forward(self, x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:  # type: ignore[override]
        """`x` is (N, B, width); `scale` and `shift` are (B, width)."""
        running = self.running_mean, self.running_var
        if not self.training:
            return _modulated(x, scale, shift, *running).relu_()
        if torch.compiler.is_compiling():  # the compiler fuses the passes itself
            return _by_definition(x, scale, shift, running)
        rows = x.detach().flatten(0, 1)
        statistics = torch.batch_norm_update_stats(rows, *running, self.momentum or 0)
        return _OnBatchStatistics.apply(x, scale, shift, *statistics)


class _OnBatchStatistics(torch.autograd.Function):
    """The sums that batch norm's gradient needs follow from those of the scale and the shift."""

    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        result = _modulated(*inputs).relu_()
        ctx.save_for_backward(*inputs, result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        x, scale, shift, mean, variance, result = ctx.saved_tensors
        if torch.is_grad_enabled():  # the gradient will itself be differentiated
            inputs = [t.view_as(t).requires_grad_() for t in (x, scale, shift)]
            again = _by_definition(*inputs)
            return *torch.autograd.grad(again, inputs, gradient, create_graph=True), None, None
        gradient = aten.threshold_backward(gradient, result, 0)
        inverse = (variance + EPSILON).rsqrt()
        saved = (values.expand_as(scale).flatten() for values in (mean, inverse))
        columns = gradient.flatten(1), x.flatten(1), scale.flatten()
        _, *sums = aten.native_batch_norm_backward(
            *columns, None, None, *saved, True, EPSILON, [False, True, True]
        )
        # Batch norm's gradient is gain * gradient + slope * (normalised x) + offset.
        gain, of_both = scale * inverse, torch.stack(sums).view(2, *scale.shape)
        slope, offset = (gain * of_both).mean(1, keepdim=True).div_(-len(x))
        of_x = _modulated(x.flatten(0, 1), slope, offset, mean, variance).view_as(x)
        return of_x.addcmul_(gradient, gain.to(x.dtype)), *of_both, None, None


def _modulated(x: Tensor, scale: Tensor, shift: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    """`x`, normalised by fixed statistics (width,), times `scale` and plus `shift`."""
    per_column = (t.expand_as(scale).flatten() for t in (scale, shift, mean, variance))
    return aten.native_batch_norm(x.flatten(1), *per_column, False, 0, EPSILON)[0].view_as(x)


def _by_definition(
    x: Tensor, scale: Tensor, shift: Tensor, running: tuple[Any, Any] = (None, None)
) -> Tensor:
    normal = F.batch_norm(x.flatten(0, 1), *running, training=True, eps=EPSILON).view_as(x)
    return (normal * scale + shift).relu().to(x.dtype)
