"""What a mesh file may hold. The size limits keep one stray file from exhausting a job's memory."""

from pathlib import Path
from typing import Any

import numpy as np

from pipeline.errors import MeshError

MAX_FILE_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 4_000_000_000
"""Of one zipped object, with its materials and textures."""
MAX_FACES = 10_000_000
MAX_TEXTURE_PIXELS = 80_000_000
MAX_MODEL_PIXELS = 1_000_000_000
"""Of all of one model's textures."""
MAX_COORDINATE = 1e30


def read_bytes(path: Path) -> bytes:
    check_file_size(path.stat().st_size)
    return path.read_bytes()


def read_file(file: Any) -> bytes:
    """The rest of an open file whose size is not known, such as one that is being unpacked."""
    content = bytearray()
    while block := file.read(1 << 22):
        content += block
        check_file_size(len(content))
    return bytes(content)


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise MeshError(f"the file has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise MeshError(f"its files unpack to {size:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}")


def check_face_count(count: int) -> None:
    if count == 0:
        raise MeshError("no faces")
    if count > MAX_FACES:
        raise MeshError(f"{count:,} faces; the limit is {MAX_FACES:,}")


def check_faces_so_far(count: int) -> None:
    """For a reader that need not go on to the file's end."""
    if count > MAX_FACES:
        raise MeshError(f"at least {count:,} faces; the limit is {MAX_FACES:,}")


def check_corners(vertices: np.ndarray, corners: np.ndarray) -> None:
    """Each index in `corners` must name a finite row of `vertices`. Other rows are ignored."""
    if corners.min() < 0 or corners.max() >= len(vertices):
        raise MeshError("a face has a vertex index out of range")
    used = np.zeros(len(vertices), dtype=bool)
    used[corners] = True
    check_finite(vertices[used])


def check_finite(vertices: np.ndarray) -> None:
    if not (np.abs(vertices) < MAX_COORDINATE).all():
        raise MeshError("a vertex has a missing, NaN or infinite coordinate")


class TextureBudget:
    """Counts the pixels of one model's textures, each before it is decoded."""

    def __init__(self) -> None:
        self.spent = 0

    def spend(self, pixels: int) -> None:
        self.spent += pixels
        if pixels > MAX_TEXTURE_PIXELS:
            raise oversized_texture()
        if self.spent > MAX_MODEL_PIXELS:
            raise MeshError(f"its textures are over the limit of {MAX_MODEL_PIXELS:,} pixels")


def oversized_texture() -> MeshError:
    return MeshError(f"a texture is over the limit of {MAX_TEXTURE_PIXELS:,} pixels")


def damaged(kind: str) -> MeshError:
    return MeshError(f"not a valid {kind} file: damaged or truncated")
