"""Wavefront MTL. A fault here costs a colour or a texture, and leaves the mesh usable."""

import codecs
import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pipeline.formats import limits
from pipeline.formats.model import DEFAULT_COLOUR, Material
from pipeline.formats.references import default_library, find_file, texture_names, uncommented
from pipeline.formats.textures import read_texture

Statements = dict[bytes, bytes]


def read_materials(obj: Path, libraries: list[bytes], names: list[bytes]) -> list[Material]:
    """One material per name, from the `mtllib` files of `obj`; the default where none has it."""
    definitions: dict[bytes, tuple[Path, Statements]] = {}
    for path in _library_files(obj, libraries):
        definitions |= {name: (path.parent, block) for name, block in _blocks(path).items()}
    decode = functools.cache(functools.partial(read_texture, budget=limits.TextureBudget()))
    found = [definitions.get(name) or definitions.get(uncommented(name)) for name in names]
    return [_material(*definition, decode) if definition else Material() for definition in found]


def _library_files(obj: Path, libraries: list[bytes]) -> list[Path]:
    files: list[Path | None] = []
    for line in dict.fromkeys(libraries):
        # Spaces either belong to one name or separate several.
        whole = find_file(obj.parent, line)
        files += [whole] if whole else [find_file(obj.parent, name) for name in line.split()]
    if not any(files):
        files = [find_file(obj.parent, default_library(obj))]
    return [path for path in files if path]


def _blocks(path: Path) -> dict[bytes, Statements]:
    """Each material's statements, by lower-case keyword."""
    text = limits.read_bytes(path).removeprefix(codecs.BOM_UTF8)
    blocks: dict[bytes, Statements] = {}
    block: Statements = {}
    for line in text.replace(b"\t", b" ").splitlines():
        keyword, _, value = line.strip().partition(b" ")
        if keyword == b"newmtl":
            block = blocks[value.strip()] = {}
        else:
            block[keyword.lower()] = value.strip()
    return {uncommented(name): block for name, block in blocks.items()} | blocks


def _material(
    folder: Path, block: Statements, decode: Callable[[Path], np.ndarray | None]
) -> Material:
    diffuse = _fractions(block.get(b"kd", b"")) or list(DEFAULT_COLOUR)
    red, green, blue = diffuse[:3] if len(diffuse) >= 3 else diffuse[:1] * 3
    colour = (red, green, blue)

    texture = None
    if statement := block.get(b"map_kd"):
        paths = (find_file(folder, name) for name in texture_names(statement))
        path = next(filter(None, paths), None)
        texture = decode(path.resolve()) if path else None
        if not any(colour):  # Beside a texture, black is a placeholder and not a colour.
            colour = DEFAULT_COLOUR

    # Exporters disagree on the sense of Tr, so d wins where both are given.
    opacities = _fractions(block.get(b"d", b"").removeprefix(b"-halo"))
    opacities += [1 - transparency for transparency in _fractions(block.get(b"tr", b""))]
    return Material(colour, texture, opacities[0] if opacities else 1.0)


def _fractions(value: bytes) -> list[float]:
    """A statement's numbers, clipped to 0-1; none if it holds anything else."""
    try:
        numbers = np.array([float(word) for word in value.partition(b"#")[0].split()])
    except ValueError:
        return []
    return numbers.clip(0, 1).tolist() if np.isfinite(numbers).all() else []
