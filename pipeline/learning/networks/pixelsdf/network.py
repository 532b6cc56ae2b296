"""A U-Net over the image, and a small decoder that reads it where each query point projects."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline.learning.networks.decoders import FieldNetwork
from pipeline.learning.networks.pixelsdf.cues import Sketch
from pipeline.learning.networks.pixelsdf.surface import projected
from pipeline.learning.networks.precision import Float32Linear
from pipeline.learning.networks.resnet import Encoder
from pipeline.settings.recipes import PixelRecipe

CROP = 0.75
"""The U-Net sees this share of the image's side. Little of a normalised object lies beyond."""
LAYERS = 2
"""Surfaces whose depth the U-Net predicts at each pixel."""
REACH = 0.025
"""The unit of the decoder's outputs, as a distance."""


class PixelSDF(FieldNetwork):
    """Takes sketches (B, 4, S, S) of normals and depth, or else standardised RGB (B, 3, S, S)."""

    def __init__(
        self, recipe: PixelRecipe, has_depth: bool, backbone: Callable[[int], Encoder]
    ) -> None:
        """`backbone` makes an image encoder for so many channels."""
        channels = Sketch.channels(recipe.mirror_planes) if has_depth else 3
        encoder = PixelEncoder(recipe, has_depth, backbone(channels))
        super().__init__(encoder, PixelDecoder(recipe, has_depth))


def feature_side(recipe: PixelRecipe) -> int:
    """The map of features has half the resolution of the crop."""
    return round(CROP * recipe.encoder.input_size / 2)


class PixelEncoder(nn.Module):
    """Images to one row each: the map of features, and then the `Sketch` if there is one."""

    def __init__(self, recipe: PixelRecipe, has_depth: bool, backbone: Encoder) -> None:
        super().__init__()
        self.recipe, self.has_depth, self.backbone = recipe, has_depth, backbone
        widths = backbone.widths[backbone.finest :]
        up_widths = [min(recipe.code << level, width) for level, width in enumerate(widths[:-1])]
        self.top_down = nn.ModuleList(map(_pointwise, [*up_widths[1:], widths[-1]], up_widths))
        self.lateral = nn.ModuleList(map(_pointwise, widths, up_widths))
        self.merge = nn.ModuleList(map(_convolution, up_widths))
        self.out = nn.Conv2d((up_widths or widths)[0], recipe.code, 1)

    def forward(self, images: Tensor) -> Tensor:
        side, rest = images.shape[-1], []
        if self.has_depth:
            with torch.no_grad(), torch.autocast(images.device.type, enabled=False):
                sketch = Sketch.of(images, self.recipe.mirror_planes)
                images = torch.stack(sketch.maps(), dim=1).unflatten(2, (side, side))
                rest = sketch.packed()
        margin = round(side * (1 - CROP) / 2)
        pyramid = self.backbone.pyramid(images[..., margin:-margin, margin:-margin])
        *finer, x = pyramid[self.backbone.finest :]
        stages = zip(finer, self.top_down, self.lateral, self.merge, strict=True)
        for fine, top_down, lateral, merge in reversed(list(stages)):
            x = merge(lateral(fine) + F.interpolate(top_down(x), fine.shape[2:]))
        features = self.out(x).float()
        if features.shape[-1] != feature_side(self.recipe):
            features = F.interpolate(features, feature_side(self.recipe), mode="bilinear")
        return torch.cat([features.permute(0, 2, 3, 1).flatten(1), *rest], dim=1)


class PixelDecoder(nn.Module):
    """The signed distance is a mixture of distances to surfaces: seen, mirrored or predicted."""

    def __init__(self, recipe: PixelRecipe, has_depth: bool) -> None:
        super().__init__()
        self.recipe, self.has_depth, planes = recipe, has_depth, recipe.mirror_planes
        self.reads = 1 + planes * has_depth
        """The features are read at a point, and at its image in each plane of symmetry."""
        cues = 4 + 3 * LAYERS * self.reads + has_depth * Sketch.cue_count(planes)
        surfaces = LAYERS * self.reads + has_depth * (planes + 2)
        self.cues = nn.Linear(cues, recipe.width)
        self.features = nn.Linear(recipe.code * self.reads, recipe.width, bias=False)
        self.blocks = nn.ModuleList(
            nn.Linear(recipe.width, recipe.width) for _ in range(recipe.blocks)
        )
        self.out = Float32Linear(recipe.width, 1 + surfaces)
        for parameter in self.out.parameters():
            nn.init.zeros_(parameter)

    def forward(self, encoded: Tensor, points: Tensor) -> Tensor:
        """The encoder's rows and points (B, N, 3) to signed distances (B, N)."""
        with torch.autocast(points.device.type, enabled=False):
            features, cues, surfaces = self._read(encoded, points)
        x = self.cues(cues.mT) + self.features(features.mT)
        for block in self.blocks:
            x = x + block(x.relu())
        outputs = self.out(x.relu()).mT
        return REACH * (outputs[:, 0] + (outputs[:, 1:] * (20 * surfaces).tanh()).sum(1))

    def _read(self, encoded: Tensor, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Learned features, geometric cues and distances to surfaces, each (B, C, N)."""
        recipe, side, (batch, count, _) = self.recipe, feature_side(self.recipe), points.shape
        size = side * side * recipe.code
        maps = encoded[:, :size].view(batch, side, side, -1).permute(0, 3, 1, 2)
        cues, surfaces = [2 * points.mT, 2 * points.norm(dim=-1)[:, None]], []
        images, gaps = points.permute(2, 0, 1), points.mT[:, 2:]
        if self.has_depth:
            rows = encoded.detach()[:, size:]
            sketch = Sketch.unpacked(rows, recipe.encoder.input_size, recipe.mirror_planes)
            images = sketch.images(points)
            seen, heights, gaps = sketch.cues(images)
            cues.append(seen)
            surfaces.append(heights)

        where = (projected(images[..., : self.reads * count]) - 0.5) * (2 / CROP)
        features = F.grid_sample(
            maps, where.permute(1, 2, 0)[:, None], padding_mode="border", align_corners=False
        ).view(batch, -1, self.reads, count)
        # The first features say how far each predicted surface lies behind the visible one.
        behind = -(gaps[:, None, : self.reads] + 0.1 * (1 + features[:, :LAYERS])).flatten(1, 2)
        cues += [(scale * behind).tanh() for scale in (4, 15, 50)]
        return features.flatten(1, 2), torch.cat(cues, 1), torch.cat([*surfaces, behind], 1)


def _pointwise(inputs: int, outputs: int) -> nn.Module:
    return nn.Conv2d(inputs, outputs, 1) if inputs != outputs else nn.Identity()


def _convolution(width: int) -> nn.Module:
    convolution = nn.Conv2d(width, width, 3, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True))
