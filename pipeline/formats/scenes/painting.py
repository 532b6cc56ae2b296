"""The colours and textures of a scene's parts."""

import os
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from pipeline.formats.colours import DEFAULT_COLOUR, WHITE, srgb
from pipeline.formats.model import Material
from pipeline.formats.scenes.arrays import Triangles
from pipeline.formats.scenes.baking import ATLAS, bake
from pipeline.formats.scenes.base_colours import (
    Product,
    as_product,
    make_shaders_emit_their_colours,
)
from pipeline.formats.scenes.instances import Part
from pipeline.formats.textures import Textures


class Painter:
    """Gathers the `materials` of a model that lies in `folder` and whose longest side is `size`."""

    def __init__(self, folder: Path, size: float) -> None:
        self.textures = Textures()
        self.materials = [Material()]
        self._folder, self._size = folder, size
        self._known: dict[Any, tuple[int, Product] | None] = {}
        self._loadables: dict[Any, Any] = {}
        make_shaders_emit_their_colours()

    def paint(self, part: Part, triangles: Triangles) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A `Model`'s `face_materials`, `uv` and `colours` for one part."""
        slots = triangles.slots.clip(0, len(part.materials) - 1)
        numbers = np.zeros(len(slots), dtype=np.int64)
        uv = np.full((len(slots), 3, 2), np.nan, dtype=np.float32)
        colours = np.ones((len(slots), 3, 3), dtype=np.float32)
        computed = []
        for slot in np.unique(slots).tolist():
            faces = slots == slot
            if part.materials[slot] is None:
                own = None if any(part.materials) else triangles.colours("")
                colours[faces] = DEFAULT_COLOUR if own is None else own[faces]
            elif known := self._product(part.materials[slot]):
                numbers[faces], product = known
                colours[faces] = self.materials[known[0]].colour
                for name in product.attributes:
                    if (own := triangles.colours(name)) is not None:
                        colours[faces] *= own[faces]
                for lookup in product.lookups:
                    if (mapped := triangles.uv(lookup.uv_map)) is not None:
                        uv[faces] = mapped[faces] @ lookup.matrix + lookup.offset
            else:
                computed.append(slot)
        if computed:
            faces = np.isin(slots, computed)
            numbers[faces] = self._add(Material(WHITE, self._baked(part, computed)))
            uv[faces] = triangles.uv(ATLAS)[faces]  # type: ignore[index]
        return numbers, uv, colours.clip(0, 1)

    def _product(self, material: Any) -> tuple[int, Product] | None:
        """The material's number and its factors, unless it has to be baked."""
        if material not in self._known:
            product = as_product(material)
            self._known[material] = (
                (self._add(self._plain(material, product)), product) if product else None
            )
        return self._known[material]

    def _plain(self, material: Any, product: Product) -> Material:
        colour = tuple(product.colour.tolist())
        if not product.lookups:
            return Material(colour)
        (lookup,) = product.lookups
        # Unless the material reads a picture's alpha, the colours under it are meant to show.
        opaque = not any(
            node.image == lookup.image and node.outputs["Alpha"].is_linked
            for node in _image_nodes(material.node_tree)
        )
        texture = self.textures.read(*self._source(lookup.image), opaque=opaque)
        if texture is None:
            return Material(DEFAULT_COLOUR if colour == WHITE else colour)
        return Material(colour, texture, True, lookup.extension, lookup.interpolation)

    def _baked(self, part: Part, slots: list[int]) -> np.ndarray:
        for slot in slots:
            for node in _image_nodes(part.materials[slot].node_tree):
                node.image = self._loadable(node.image)
        atlas = bake(part, slots, self._size)
        self.textures.spend(atlas.shape[0] * atlas.shape[1])
        return atlas

    def _loadable(self, image: Any) -> Any:
        """`image` if Blender can load it, and else plain grey, where Blender would show pink."""
        if image not in self._loadables:
            self._loadables[image] = image if image and self._load(image) else _grey()
        return self._loadables[image]

    def _load(self, image: Any) -> bool:
        name, source = self._source(image)
        if image.source == "FILE" and source:
            self.textures.admit(source)
            if isinstance(source, Path):
                image.filepath = str(source)
        if not image.size[0]:
            self.textures.report(name)
        return image.size[0] > 0

    def _source(self, image: Any) -> tuple[str, Path | bytes | None]:
        """An image's name, and its content or its file."""
        if image.packed_file:
            return image.name, image.packed_file.data
        # Importers make paths absolute, and the finder must be given them as the file has them.
        path = bpy.path.abspath(image.filepath, library=image.library)
        name = path.removeprefix(f"{self._folder}{os.sep}")
        if image.filepath and Path(path).is_file():
            return name, Path(path)
        return name or image.name, self.textures.finder.find(self._folder, name)

    def _add(self, material: Material) -> int:
        self.materials.append(material)
        return len(self.materials) - 1


def _grey() -> Any:
    image = bpy.data.images.new("grey", 1, 1)
    image.pixels[:] = (*srgb(DEFAULT_COLOUR), 1)
    return image


def _image_nodes(tree: Any) -> list[Any]:
    """Those that feed something, in `tree` and in the groups that it uses."""
    nodes = [node for node in tree.nodes if any(output.is_linked for output in node.outputs)]
    groups = {node.node_tree: None for node in nodes if node.type == "GROUP" and node.node_tree}
    own = [node for node in nodes if node.type == "TEX_IMAGE"]
    return own + [node for group in groups for node in _image_nodes(group)]
