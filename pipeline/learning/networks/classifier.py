"""An image classifier whose classes arrive over time."""

import torch
from torch import Tensor, nn

from pipeline.learning.networks.precision import Float32Linear
from pipeline.learning.networks.resnet import Encoder


class Classifier(nn.Module):
    """Images to logits (B, classes). A class that has not been seen yet has logit -inf."""

    seen: Tensor

    def __init__(self, encoder: Encoder, classes: int, *, bias: bool = True) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = Float32Linear(encoder.features, classes, bias=bias)
        if encoder.size.initialisation == "kaiming":
            nn.init.kaiming_normal_(self.head.weight, nonlinearity="linear")
        self.register_buffer("seen", torch.ones(classes, dtype=torch.bool))

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.encoder(images)).masked_fill(~self.seen, -torch.inf)
