"""Finding the files that a model names, which it often names wrongly."""

import contextlib
import errno
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

_MAP_OPTIONS = re.compile(
    rb"""(?: -(?:o|s|t|mm) (?:\s+[-+.\de]+(?=\s)){1,3} \s+
           | -(?:blendu|blendv|bm|boost|cc|clamp|colorspace|imfchan|texres|type) \s+\S+\s+ )*""",
    re.VERBOSE,
)
_TRAILING_COMMENT = re.compile(rb"\s+#.*")
_PLY_TEXTURE = re.compile(rb"(?i)comment TextureFile ([^\r\n]+)")

_BAD_NAME = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP)
"""The errors that a path causes by itself. Any other is the machine's fault."""


def find_file(folder: Path, name: bytes) -> Path | None:
    """The file that `name` means from `folder`, whatever its slashes and letter case."""
    for route in routes(name):
        try:
            path = folder
            for part in route:
                path = _child(path, part)
            if path.is_file():
                return path
        except OSError as error:
            if error.errno not in _BAD_NAME:
                raise
    return None


def routes(name: bytes) -> list[list[str]]:
    """Where to look. Exporters often write a path on the author's machine, so its end is tried."""
    parts = os.fsdecode(name).strip('"').replace("\\", "/").split("/")
    return [parts, parts[-1:], ["images", parts[-1]], ["..", "images", parts[-1]]]


def named_files(path: Path) -> Iterator[bytes]:
    """Every name that reading this file may give to `find_file`."""
    content, suffix = path.read_bytes(), path.suffix.lower()
    if suffix == ".obj":
        yield default_library(path)
        for line in re.findall(rb"mtllib[ \t]([^\r\n]*)", content):
            yield from (line.strip(), *line.split())
    elif suffix == ".ply":
        yield from ply_textures(content)
    elif suffix == ".glb":
        with contextlib.suppress(ValueError, TypeError, AttributeError):  # The reader will say so.
            yield from glb_textures(glb_header(content)).values()
    else:  # A material library may have any suffix.
        for statement in re.findall(rb"(?i)map_Kd[ \t]([^\r\n]*)", content):
            yield from texture_names(statement.strip())


def default_library(obj: Path) -> bytes:
    return os.fsencode(f"{obj.stem}.mtl")


def texture_names(statement: bytes) -> tuple[bytes, bytes]:
    """The two readings of what follows `map_Kd`."""
    name = _MAP_OPTIONS.sub(b"", statement, count=1)
    return name, uncommented(name)


def ply_textures(content: bytes) -> list[bytes]:
    return [name.strip() for name in _PLY_TEXTURE.findall(content[:4096])]


def glb_header(content: bytes) -> Any:
    return json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])


def glb_textures(header: Any) -> dict[str, bytes]:
    """The names of the pictures that a GLB does not embed, by their URIs."""
    uris = [image.get("uri", "data:") for image in header.get("images", ())]
    return {uri: unquote_to_bytes(uri) for uri in uris if not uri.startswith("data:")}


def uncommented(name: bytes) -> bytes:
    """The second guess at a name: `Material #25` is a usual name, so `#` may be part of it."""
    return _TRAILING_COMMENT.sub(b"", name)


def _child(folder: Path, name: str) -> Path:
    exact = folder / name
    if exact.exists():
        return exact
    return min((p for p in folder.iterdir() if p.name.lower() == name.lower()), default=exact)
