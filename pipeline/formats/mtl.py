"""Wavefront MTL. A fault here costs a colour or a texture, and leaves the mesh usable."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pipeline.formats import limits
from pipeline.formats.colours import DEFAULT_COLOUR
from pipeline.formats.model import Material
from pipeline.formats.statements import (
    Statements,
    find_libraries,
    find_texture,
    read_library,
    split_map,
    uncommented,
)
from pipeline.formats.textures import Textures


@dataclass(frozen=True)
class MappedMaterial:
    """Its texture is looked up at `uv * scale + offset`."""

    material: Material = field(default_factory=Material)
    scale: tuple[float, ...] = (1.0, 1.0)
    offset: tuple[float, ...] = (0.0, 0.0)


def read_materials(
    obj: Path, libraries: list[bytes], names: list[bytes], textures: Textures
) -> list[MappedMaterial]:
    """One material per name, from the `mtllib` files of `obj`; the default where none has it.

    Faces without a material have the empty name.
    """
    paths = find_libraries(textures.finder, obj, libraries)
    if libraries and not paths:
        textures.report(libraries[0])
    defined: dict[bytes, tuple[Path, Statements]] = {}
    for path in reversed(paths):  # so that the first library wins
        library = read_library(limits.read_bytes(path))
        defined |= {name: (path.parent, statements) for name, statements in library.items()}
    if names == [b""] and len(defined) == 1:  # Scanners write one material, and never choose it.
        names = list(defined)
    defined = {uncommented(name): definition for name, definition in defined.items()} | defined
    found = [defined.get(name) or defined.get(uncommented(name)) for name in names]
    return [_material(*each, textures) if each else MappedMaterial() for each in found]


def _material(folder: Path, statements: Statements, textures: Textures) -> MappedMaterial:
    """`Kd` is linear, as Blender takes it."""
    diffuse = np.clip(_numbers(statements.get(b"kd", b"")) or DEFAULT_COLOUR, 0, 1).tolist()
    red, green, blue = diffuse[:3] if len(diffuse) >= 3 else diffuse[:1] * 3
    colour = (red, green, blue)
    if not (statement := statements.get(b"map_kd")):
        return MappedMaterial(Material(colour))

    options, name = split_map(statement)
    material = Material(
        colour if any(colour) else DEFAULT_COLOUR,  # Beside a texture, black is a placeholder.
        textures.read(uncommented(name), find_texture(textures.finder, folder, statement)),
        extension="EXTEND" if options.get(b"clamp", b"").lower() == b"on" else "REPEAT",
    )
    scale, offset = (_numbers(options.get(key, b"")) for key in (b"s", b"o"))
    return MappedMaterial(material, (*scale, 1.0, 1.0)[:2], (*offset, 0.0, 0.0)[:2])


def _numbers(value: bytes) -> list[float]:
    """A statement's numbers; none if it holds anything else."""
    try:
        numbers = [float(word) for word in value.partition(b"#")[0].split()]
    except ValueError:
        return []
    return numbers if np.isfinite(numbers).all() else []
