"""Image encoders: our own ResNet, or any of timm's models; random or pretrained; frozen or not."""

import inspect
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from pipeline.errors import UserError
from pipeline.learning.inputs import IMAGENET_DEVIATION, IMAGENET_MEAN
from pipeline.learning.networks.resnet import Encoder, ResNet
from pipeline.settings.recipes import ResNetSize
from pipeline.store.weights import read_architecture, read_names

OWN = {"resnet18": (2, 2, 2, 2), "resnet34": (3, 4, 6, 3)}
"""The blocks of those of timm's models that our ResNet equals. Importing timm takes seconds."""
MOST_MAPS = 5


def image_encoder(size: ResNetSize, channels: int, weights: Path | None) -> Encoder:
    """`weights` is the stored copy of those that `size` names."""
    architecture = size.architecture or (weights and read_architecture(weights)) or None
    is_own = OWN.get(str(architecture).partition(".")[0]) == size.blocks and channels == 3
    encoder: Encoder
    if architecture and not (is_own and (size.width, size.stem) == (64, "imagenet")):
        encoder = TimmEncoder(size, channels, architecture, weights)
    else:
        encoder = ResNet(size, channels)
        if weights:
            encoder.load_imagenet(weights)
    encoder.architecture, encoder.weights_file = architecture, weights
    return encoder.requires_grad_(not size.frozen)


class TimmEncoder(Encoder):
    """Takes pictures standardised as for ImageNet, whatever the model itself was trained on."""

    gain: Tensor
    offset: Tensor

    def __init__(self, size: ResNetSize, channels: int, name: str, weights: Path | None) -> None:
        super().__init__(size)
        self.model, self.side = _created(name, channels, size.input_size, weights)
        config, self.channels = self.model.pretrained_cfg, channels
        statistics = IMAGENET_MEAN, IMAGENET_DEVIATION, config["mean"], config["std"]
        ours, our_spread, theirs, their_spread = (
            torch.tensor(s)[:, None, None] for s in statistics
        )
        self.register_buffer("gain", our_spread / their_spread, persistent=False)
        self.register_buffer("offset", (ours - theirs) / their_spread, persistent=False)
        self.grid = 1
        if size.grid > 1:
            self.grid = min(size.grid, self._maps[-1].shape[-1])
        self.features = self._tried(self.forward).shape[1]

    def forward(self, images: Tensor) -> Tensor:
        if self.grid == 1:  # the model's own pooling, or its class token
            return self.model(self._as_trained(images))
        return F.adaptive_avg_pool2d(self.pyramid(images)[-1], self.grid).flatten(1)

    def pyramid(self, images: Tensor) -> list[Tensor]:
        """A transformer has a map for each layer, all of one size, so a few stand for the rest."""
        if not hasattr(self.model, "forward_intermediates"):
            raise UserError(
                f"timm's {type(self.model).__name__} shows no feature maps, so it serves only "
                "with encoder.grid 1, and not for depth, normals or silhouettes"
            )
        maps = self.model.forward_intermediates(self._as_trained(images), intermediates_only=True)
        return maps[:: -((len(maps) - 1) // MOST_MAPS + 1)][::-1]

    @property
    def widths(self) -> list[int]:  # type: ignore[override]
        return [found.shape[1] for found in self._maps]

    @property
    def stride(self) -> int:  # type: ignore[override]
        return max(1, round(self.size.input_size / self._maps[0].shape[-1]))

    @cached_property
    def _maps(self) -> list[Tensor]:
        return self._tried(self.pyramid)

    @torch.no_grad()
    def _tried(self, function: Any) -> Any:
        self.eval()
        return function(self.gain.new_zeros(1, self.channels, self.side, self.side))

    def _as_trained(self, images: Tensor) -> Tensor:
        if images.shape[-1] != self.side:
            images = F.interpolate(images, self.side, mode="bilinear")
        return images * self.gain + self.offset if self.channels == 3 else images


def _created(name: str, channels: int, side: int, weights: Path | None) -> tuple[Any, int]:
    """A model without its head, and the side nearest to `side` that it takes."""
    import timm

    if not timm.is_model(name):
        raise UserError(f"encoder.architecture: timm has no model '{name}'")
    options: dict[str, Any] = {"num_classes": 0, "in_chans": channels}
    with torch.device("meta"):
        outline: Any = timm.create_model(name, **options)
    if outline.pretrained_cfg.get("fixed_input_size"):
        if "img_size" in inspect.signature(type(outline)).parameters:
            patch = getattr(getattr(outline, "patch_embed", None), "patch_size", [32])[0]
            options["img_size"] = side = patch * max(1, round(side / patch))
        else:
            side = outline.pretrained_cfg["input_size"][-1]
    if weights:  # timm fits the first layer and the position embedding to our input
        # Without a head it loads whatever fits, and would leave the rest random.
        if missing := dict(outline.named_parameters()).keys() - read_names(weights):
            raise UserError(f"encoder.weights do not fit timm's {name}: they lack {min(missing)}")
        options |= {"pretrained_cfg_overlay": {"file": str(weights), "custom_load": False}}
    try:
        return timm.create_model(name, pretrained=bool(weights), **options), side
    except RuntimeError as error:
        reason = " ".join(str(error).split())[:200]
        raise UserError(f"encoder.weights do not fit timm's {name} ({reason})") from None
