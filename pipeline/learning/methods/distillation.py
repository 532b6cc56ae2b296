"""What the methods that learn from an earlier copy of the network share."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from pipeline.learning.methods.base import FineTuning

TEMPERATURE = 2.0


def columns(method: FineTuning, classes: Sequence[str]) -> Tensor:
    """The indices of these classes' logits."""
    labels = [method.task.labels[name] for name in classes]
    return torch.tensor(labels, dtype=torch.long, device=method.learner.hardware.device)


def distillation_loss(student: Tensor, teacher: Tensor) -> Tensor:
    """Cross-entropy between softened logits (B, classes); by sigmoid where there is one class."""
    student, teacher = student / TEMPERATURE, teacher / TEMPERATURE
    if student.shape[1] == 1:
        return F.binary_cross_entropy_with_logits(student, teacher.sigmoid())
    return F.cross_entropy(student, teacher.softmax(1))
