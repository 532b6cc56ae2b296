"""What frozen features hold: linear probes and CKA (section 4.3 and supplement G)."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from statistics import fmean
from typing import Any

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
    return _accuracy(class_logits(train, labels, test, test_labels), test_labels)


def class_logits(train: Tensor, labels: Tensor, test: Tensor, test_labels: Tensor) -> Tensor:
    classes = int(max(labels.max(), test_labels.max())) + 1
    return _fit_linear(train, test, classes, lambda out: F.cross_entropy(out, labels))


def refitted_heads(
    logits: Sequence[Tensor], labels: Tensor, taught: Mapping[int, int]
) -> dict[str, Any]:
    """From `class_logits` at exposure 0, 1, ..., and the exposure that teaches each label.

    `refitted_head` is each accuracy over all classes. `masked_fall` is how far accuracy falls from
    the first exposure to the last if, like a classifier, the head chooses among the classes seen.
    `features_lost` is how far a class's accuracy falls from when it was taught, with no mask.
    """
    last = len(logits) - 1
    first = [label for label in taught if taught[label] == 1]
    hidden = labels.new_tensor([c for c in range(logits[1].shape[1]) if c not in first])
    at_first = _accuracy(logits[1].index_fill(1, hidden, -math.inf), labels, first)
    falls = [
        _accuracy(logits[taught[label]], labels, [label]) - _accuracy(logits[last], labels, [label])
        for label in set(labels.tolist())
        if taught[label] < last
    ]
    curve = [_accuracy(each, labels) for each in logits]
    lost = fmean(falls) if falls else math.nan
    return {"refitted_head": curve, "masked_fall": at_first - curve[-1], "features_lost": lost}


def _accuracy(logits: Tensor, labels: Tensor, classes: Collection[int] | None = None) -> float:
    """A mean over those classes, or over all."""
    correct, present = (logits.argmax(1) == labels).float(), set(labels.tolist())
    chosen = present if classes is None else present.intersection(classes)
    return fmean(float(correct[labels == c].mean()) for c in chosen) if chosen else math.nan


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
