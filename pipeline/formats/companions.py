"""The other files that a model reads, found without loading it."""

import contextlib
import gzip
import json
import os
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import unquote_to_bytes

from pipeline.errors import MeshError
from pipeline.formats import limits, statements
from pipeline.formats.finding import Finder
from pipeline.formats.kinds import GLTF_SUFFIXES, SCENE_SUFFIXES, USD_SUFFIXES

_BLOCK_BYTES = 1 << 20
_OBJ_LIBRARY = re.compile(rb"mtllib[ \t]([^\r\n]*)")
_PLY_TEXTURE = re.compile(rb"(?i)comment TextureFile ([^\r\n]+)")
_LINKED = (".blend", *USD_SUFFIXES)
_NAME_END = re.compile(
    rb"(?i)\.(?:png|jpe?g|bmp|gif|tiff?|webp|avif|ppm|dds|psd|tga|exr|hdr|blend|usd[acz]?)"
)
_BEFORE_NAME = re.compile(rb'[\0-\x1f"@]|//')  # Blender's relative paths start with //.
_LONGEST_NAME = 1024
_DAMAGE = (MeshError, ValueError, TypeError, LookupError, AttributeError, RecursionError, EOFError)


class ModelFiles(NamedTuple):
    geometry: list[Path]
    """The model's own file first, then its glTF buffers, USD layers or linked .blend files."""
    appearance: list[Path]
    """Its material libraries and pictures."""
    searched: list[Path]
    """The folders in which a new file could change these lists."""


def files_read(model: Path, finder: Finder | None = None) -> ModelFiles:
    """Of a damaged model, the files that can be told. Pictures may include unused ones."""
    finder = finder or Finder()
    geometry: list[Path] = [model]
    appearance: list[Path] = []
    seen = {os.path.normpath(model)}
    for path in geometry:  # which grows, since layers and libraries name further ones
        with contextlib.suppress(*_DAMAGE, struct.error, zlib.error, gzip.BadGzipFile):
            for found, has_geometry in _named_by(path, finder):
                if found and os.path.normpath(found) not in seen:
                    seen.add(os.path.normpath(found))
                    (geometry if has_geometry else appearance).append(found)
    return ModelFiles(geometry, appearance, sorted(finder.searched))


def gltf_header(file: BinaryIO) -> Any:
    """The JSON of a glTF or GLB file. In a GLB, `file` is left at the next chunk."""
    start = file.read(20)
    if start.startswith(b"glTF"):
        text = file.read(min(int.from_bytes(start[12:16], "little"), limits.MAX_FILE_BYTES))
    else:
        text = start + limits.read_file(file)
    return json.loads(text.rstrip(b"\0").decode("utf-8-sig", "replace"))


def find_uri(finder: Finder, folder: Path, uri: str) -> Path | None:
    """Some exporters do not escape the names that they write."""
    return finder.find(folder, unquote_to_bytes(uri)) or finder.find(folder, uri)


def is_external(entry: dict[str, Any]) -> bool:
    """Whether a glTF buffer or image is a file of its own."""
    return not entry.get("uri", "data:").startswith("data:")


def ply_textures(header: bytes) -> list[bytes]:
    return [name.strip() for name in _PLY_TEXTURE.findall(header.partition(b"end_header")[0])]


def _named_by(path: Path, finder: Finder) -> Iterator[tuple[Path | None, bool]]:
    """Each file, if it is found, and whether it may hold geometry."""
    suffix, folder = path.suffix.lower(), path.parent
    if suffix not in (".obj", ".ply", *SCENE_SUFFIXES) or suffix == ".usdz":
        return
    with finder.open(path) as file:
        if suffix == ".obj":
            yield from ((found, False) for found in _obj_files(path, file, finder))
        elif suffix == ".ply":
            yield from ((finder.find(folder, n), False) for n in ply_textures(file.read(1 << 16)))
        elif suffix in GLTF_SUFFIXES:
            header = gltf_header(file)
            for kind in ("buffers", "images"):
                for entry in filter(is_external, header.get(kind, ())):
                    yield find_uri(finder, folder, entry["uri"]), kind == "buffers"
        else:
            for name in _file_names(_unpacked(file)):
                yield finder.find(folder, name), os.fsdecode(name).lower().endswith(_LINKED)


def _obj_files(obj: Path, file: BinaryIO, finder: Finder) -> Iterator[Path | None]:
    lines = []
    while block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES):
        limits.check_file_size(file.tell())
        lines += _OBJ_LIBRARY.findall(block)
    for library in statements.find_libraries(finder, obj, [line.strip() for line in lines]):
        yield library
        with finder.open(library) as text:
            materials = statements.read_library(limits.read_file(text))
        for texture in dict.fromkeys(m[b"map_kd"] for m in materials.values() if b"map_kd" in m):
            yield statements.find_texture(finder, library.parent, texture)


def _file_names(content: bytes) -> list[bytes]:
    """Whatever reads like a file's name. FBX, USD and .blend all keep names as plain text."""
    names = []
    for end in _NAME_END.finditer(content):
        before = content[max(0, end.start() - _LONGEST_NAME) : end.start()]
        names.append(_BEFORE_NAME.split(before)[-1] + end[0])
    return list(dict.fromkeys(names))


def _unpacked(file: BinaryIO) -> bytes:
    """A scene file's content, or of binary USD its table of words, with compression undone."""
    magic = file.read(8)
    file.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return limits.read_file(gzip.open(file))
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        import zstandard

        with contextlib.suppress(zstandard.ZstdError):
            reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            return limits.read_file(reader)
        return b""
    content = limits.read_file(file)
    return _usd_tokens(content) if magic == b"PXR-USDC" else content


def _usd_tokens(content: bytes) -> bytes:
    from lz4 import block

    (contents,) = struct.unpack_from("<q", content, 16)
    (start,) = struct.unpack_from("<q", content, content.index(b"TOKENS\0", contents) + 16)
    _, size, packed_size = struct.unpack_from("<3Q", content, start)
    limits.check_file_size(size)
    with contextlib.suppress(block.LZ4BlockError):
        return block.decompress(content[start + 25 : start + 24 + packed_size], size)
    return b""
