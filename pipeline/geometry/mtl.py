"""Wavefront MTL. A fault here costs a colour or a texture, and leaves the mesh usable."""

import codecs
import functools
import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pipeline.geometry import limits
from pipeline.geometry.model import DEFAULT_COLOUR, Material
from pipeline.geometry.textures import find_file, read_texture

Statements = dict[bytes, bytes]

_MAP_OPTIONS = re.compile(
    rb"""(?: -(?:o|s|t|mm) (?:\s+[-+.\de]+(?=\s)){1,3} \s+
           | -(?:blendu|blendv|bm|boost|cc|clamp|colorspace|imfchan|texres|type) \s+\S+\s+ )*""",
    re.VERBOSE,
)
_TRAILING_COMMENT = re.compile(rb"\s+#.*")


def read_materials(obj: Path, libraries: list[bytes], names: list[bytes]) -> list[Material]:
    """One material per name, from the `mtllib` files of `obj`; the default where none has it."""
    definitions: dict[bytes, tuple[Path, Statements]] = {}
    for path in _library_files(obj, libraries):
        definitions |= {name: (path.parent, block) for name, block in _blocks(path).items()}
    decode = functools.cache(read_texture)
    found = [definitions.get(name) or definitions.get(_uncommented(name)) for name in names]
    return [_material(*definition, decode) if definition else Material() for definition in found]


def _library_files(obj: Path, libraries: list[bytes]) -> list[Path]:
    files: list[Path | None] = []
    for line in dict.fromkeys(libraries):
        # Spaces either belong to one name or separate several.
        whole = find_file(obj.parent, os.fsdecode(line))
        files += [whole] if whole else [find_file(obj.parent, os.fsdecode(n)) for n in line.split()]
    if not any(files):
        files = [find_file(obj.parent, f"{obj.stem}.mtl")]
    return [path for path in files if path]


def _blocks(path: Path) -> dict[bytes, Statements]:
    """Each material's statements, by lower-case keyword."""
    try:
        limits.check_file_size(path.stat().st_size)
        text = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError:
        return {}
    blocks: dict[bytes, Statements] = {}
    block: Statements = {}
    for line in text.replace(b"\t", b" ").splitlines():
        keyword, _, value = line.strip().partition(b" ")
        if keyword == b"newmtl":
            block = blocks[value.strip()] = {}
        else:
            block[keyword.lower()] = value.strip()
    return {_uncommented(name): block for name, block in blocks.items()} | blocks


def _material(
    folder: Path, block: Statements, decode: Callable[[Path], np.ndarray | None]
) -> Material:
    diffuse = _fractions(block.get(b"kd", b"")) or list(DEFAULT_COLOUR)
    red, green, blue = diffuse[:3] if len(diffuse) >= 3 else diffuse[:1] * 3
    colour = (red, green, blue)

    texture = None
    if statement := block.get(b"map_kd"):
        name = _MAP_OPTIONS.sub(b"", statement, count=1)
        paths = (find_file(folder, os.fsdecode(n)) for n in (name, _uncommented(name)))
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


def _uncommented(name: bytes) -> bytes:
    """The second guess at a name: `Material #25` is a usual name, so `#` may be part of it."""
    return _TRAILING_COMMENT.sub(b"", name)
