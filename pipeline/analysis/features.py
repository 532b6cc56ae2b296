"""What frozen features hold: linear probes and CKA (section 4.3 and supplement G)."""

import math
from collections.abc import Callable, Collection
from statistics import fmean

import torch
import torch.nn.functional as F
from torch import Tensor

ACTIVE = 1.0
"""A feature of the batch model counts as present above this value."""
PENALTY = 1e-3
"""L2 on a probe's weights. With more features than images, a probe would otherwise diverge."""
BLOCK = 1024
"""Rows of a kernel matrix that exist at one time."""


def class_probe(train: Tensor, labels: Tensor, test: Tensor, test_labels: Tensor) -> float:
    """Test accuracy of logistic regression on features (N, D), as a mean over classes."""
    return accuracy(class_logits(train, labels, test, test_labels), test_labels)


def class_logits(train: Tensor, labels: Tensor, test: Tensor, test_labels: Tensor) -> Tensor:
    classes = int(max(labels.max(), test_labels.max())) + 1
    return _fit_linear(train, test, classes, lambda out: F.cross_entropy(out, labels))


def accuracy(logits: Tensor, labels: Tensor, among: Collection[int] | None = None) -> float:
    """A mean over classes. With `among`, only those classes are scored, or can be the answer."""
    hidden = [c for c in range(logits.shape[1]) if among is not None and c not in among]
    masked = logits.index_fill(1, labels.new_tensor(hidden), -math.inf)
    correct = (masked.argmax(1) == labels).float()
    means = [float(correct[labels == c].mean()) for c in set(labels.tolist()) - set(hidden)]
    return fmean(means) if means else math.nan


def visual_feature_probe(
    train: Tensor, targets: Tensor, test: Tensor, test_targets: Tensor
) -> float:
    """How well features tell, linearly, which of the batch model's `targets` are present."""
    present = (targets > ACTIVE).float()

    def loss(logits: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(logits, present) * present.shape[1]

    logits = _fit_linear(train, test, present.shape[1], loss)
    return float(((logits > 0) == (test_targets > ACTIVE)).float().mean())


def _fit_linear(
    train: Tensor, test: Tensor, outputs: int, loss: Callable[[Tensor], Tensor]
) -> Tensor:
    """The test logits of the linear map that minimises `loss` on standardised features."""
    mean, deviation = train.mean(0), train.std(0, correction=0)
    deviation = deviation.where(deviation > 0, 1)
    train, test = (train - mean) / deviation, (test - mean) / deviation
    weights = train.new_zeros(outputs, train.shape[1], requires_grad=True)
    bias = train.new_zeros(outputs, requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [weights, bias], max_iter=100, history_size=10, line_search_fn="strong_wolfe"
    )

    def closure() -> Tensor:
        optimiser.zero_grad()
        value = loss(F.linear(train, weights, bias)) + PENALTY / 2 * weights.square().sum()
        value.backward()
        return value

    optimiser.step(closure)
    return F.linear(test, weights, bias).detach()


def rbf_cka(first: Tensor, second: Tensor) -> float:
    """Centred kernel alignment (Kornblith et al., 2019) of two sets of features of N items.

    Each kernel's bandwidth is the median distance between items. Memory grows with N, not N².
    """
    count = len(first)
    features = [x.double() - x.double().mean(0) for x in (first, second)]
    widths = [torch.pdist(x[:: -(-count // 2000)]).median().clamp(min=1e-12) for x in features]
    products, row_sums = features[0].new_zeros(2, 2), []
    for start in range(0, count, BLOCK):
        kernels = torch.stack(
            [
                torch.cdist(x[start : start + BLOCK], x).div_(width).square_().mul_(-0.5).exp_()
                for x, width in zip(features, widths, strict=True)
            ]
        )
        products += kernels.flatten(1) @ kernels.flatten(1).T
        row_sums.append(kernels.sum(2))
    sums = torch.cat(row_sums, dim=1)
    totals = sums.sum(1)
    # trace(K H L H), with the centring matrices H multiplied out
    hsic = products - 2 * sums @ sums.T / count + torch.outer(totals, totals) / count**2
    return float(hsic[0, 1] / (hsic[0, 0] * hsic[1, 1]).sqrt())
