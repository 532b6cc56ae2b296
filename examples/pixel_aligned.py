"""SDFNet with pixel-aligned features, after PIFu (Saito et al., 2019) and DISN (Xu et al., 2019).

The camera projects each query point into the image, and the decoder reads the features there as
well as the global code. `turns` moves the viewer frame with the image, so the projection holds.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pipeline import (
    CAMERA_DISTANCE,
    ConditionalDecoder,
    FieldNetwork,
    UserError,
    ViewField,
    intrinsics,
)

FOCAL = float(intrinsics(2)[0, 0])
"""In half-widths of the image, the unit of `grid_sample`."""
GAP_SCALES = (4.0, 16.0)


def read_at(maps: Tensor, points: Tensor) -> Tensor:
    """What maps (B, C, S, S) show where viewer-frame points (B, N, 3) project to: (B, N, C)."""
    x, y, z = points.unbind(-1)
    where = FOCAL * torch.stack([x, -y], dim=-1) / (CAMERA_DISTANCE - z)[..., None]
    return F.grid_sample(maps, where[:, None], align_corners=False)[:, :, 0].mT


class Encoder(nn.Module):
    """An image to one vector: the global code, a map of local features, and the image itself."""

    def __init__(self, resnet: Any, code: int, channels: int, side: int) -> None:
        super().__init__()
        self.resnet, self.side = resnet, side
        self.code = nn.Linear(resnet.features, code)
        self.local = nn.ModuleList(nn.Conv2d(width, channels, 1) for width in resnet.widths)

    def forward(self, images: Tensor) -> Tensor:
        maps = self.resnet.pyramid(images)
        code = self.code(F.adaptive_avg_pool2d(maps[-1], self.resnet.size.grid).flatten(1))
        local: Any = sum(
            F.interpolate(layer(stage).float(), self.side, mode="bilinear")
            for layer, stage in zip(self.local, maps, strict=True)
        )
        return torch.cat([code.float(), local.flatten(1), images.flatten(1)], dim=1)


class LocalLift(nn.Module):
    """The decoder's first layer, for points (B, N, 3 + features) that bring features along."""

    def __init__(self, lift: nn.Module, features: int, width: int) -> None:
        super().__init__()
        self.lift, self.local = lift, nn.Linear(features, width)

    def forward(self, points: Tensor) -> Tensor:
        return self.lift(points[..., :3]) + self.local(points[..., 3:])


class Decoder(nn.Module):
    """SDFNet's decoder, told also what each point's pixel shows."""

    def __init__(self, recipe: Any, local: torch.Size, image: torch.Size, has_depth: bool) -> None:
        super().__init__()
        self.recipe, self.local, self.image, self.has_depth = recipe, local, image, has_depth
        self.field = ConditionalDecoder(recipe)
        features = local[0] + image[0] + has_depth * len(GAP_SCALES)
        self.field.add_module("lift", LocalLift(self.field.lift, features, recipe.width))

    def forward(self, encoded: Tensor, points: Tensor) -> Tensor:
        sizes = [self.recipe.code, self.local.numel(), self.image.numel()]
        code, local, image = encoded.split(sizes, dim=1)
        pixel = read_at(image.detach().unflatten(1, self.image), points)
        features = [points, read_at(local.unflatten(1, self.local), points), pixel]
        if self.has_depth:  # how far the point lies in front of the visible surface
            seen = pixel[..., 3:] + self.recipe.background_depth
            gap = seen - (CAMERA_DISTANCE - points[..., 2:])
            features.append(torch.tanh(gap * gap.new_tensor(GAP_SCALES)))
        return self.field(code, torch.cat(features, dim=-1))


class PixelAligned(ViewField):
    """Option `channels`: how many local features each point reads."""

    def network(self) -> nn.Module:
        if self.run.frame != "vc":
            raise UserError("Pixel-aligned features need a run in the viewer frame (vc)")
        recipe, has_depth = self.recipe, self.run.input == "2.5d"
        channels, size = self.run.options.get("channels", 32), recipe.encoder.input_size
        local = torch.Size([channels, size // 4, size // 4])
        image = torch.Size([3 + has_depth, size, size])
        encoder = Encoder(self.resnet(recipe.encoder, image[0]), recipe.code, channels, local[1])
        return FieldNetwork(encoder, Decoder(recipe, local, image, has_depth))
