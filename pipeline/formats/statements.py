"""The text of a Wavefront material library, and the files that its statements name."""

import codecs
import re
from pathlib import Path

from pipeline.formats.finding import Finder

Statements = dict[bytes, bytes]
"""What follows each of a material's keywords, which are in lower case."""

_MAP_OPTION = re.compile(
    rb"""-(?: (o|s|t|mm) ((?:\s+[-+.\de]+(?=\s)){1,3})
            | (blendu|blendv|bm|boost|cc|clamp|colorspace|imfchan|texres|type) \s+(\S+) ) \s+""",
    re.VERBOSE | re.IGNORECASE,
)
_TRAILING_COMMENT = re.compile(rb"\s+#.*")


def find_libraries(finder: Finder, obj: Path, lines: list[bytes]) -> list[Path]:
    """The files that an OBJ's `mtllib` lines name, or else the one that is named after it."""
    files: list[Path | None] = []
    for line in dict.fromkeys(lines):
        # Spaces either belong to one name or separate several.
        whole = finder.find(obj.parent, line) or finder.find(obj.parent, uncommented(line))
        files += [whole] if whole else [finder.find(obj.parent, name) for name in line.split()]
    if not any(files):
        files = [finder.find(obj.parent, f"{obj.stem}.mtl")]
    return [path for path in dict.fromkeys(files) if path]


def read_library(text: bytes) -> dict[bytes, Statements]:
    """Each material by its name."""
    materials: dict[bytes, Statements] = {}
    material: Statements = {}
    for line in text.removeprefix(codecs.BOM_UTF8).replace(b"\t", b" ").splitlines():
        keyword, _, value = line.strip().partition(b" ")
        if keyword == b"newmtl":
            material = materials[value.strip()] = {}
        else:
            material[keyword.lower()] = value.strip()
    return materials


def split_map(statement: bytes) -> tuple[Statements, bytes]:
    """The options, such as `o` for `-o 0.5 0`, and the file's name in what follows `map_Kd`."""
    options = {}
    while option := _MAP_OPTION.match(statement):
        options[(option[1] or option[3]).lower()] = option[2] or option[4]
        statement = statement[option.end() :]
    return options, statement


def find_texture(finder: Finder, folder: Path, statement: bytes) -> Path | None:
    _, name = split_map(statement)
    return finder.find(folder, name) or finder.find(folder, uncommented(name))


def uncommented(name: bytes) -> bytes:
    """The second guess at a name: `Material #25` is a usual name, so `#` may be part of it."""
    return _TRAILING_COMMENT.sub(b"", name)
