"""Format versions, and the opening and creating of HDF5 files that carry them."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np

from pipeline.errors import UserError
from pipeline.store.atomic import writing

VERSIONS = {"shard": 1, "pictures": 1, "scores": 1, "checkpoint": 2, "dataset": 1}
"""Raising one of these needs a migration: what a release has stored must open in later ones."""
COMPRESSED = {**hdf5plugin.Blosc(cname="zstd", clevel=1), "fletcher32": True}
UNREADABLE = (OSError, KeyError, RuntimeError, UnicodeError)
"""What h5py raises at a damaged part of a file."""


def check_version(path: Path, kind: str, found_kind: object, version: object) -> None:
    if found_kind != kind:
        raise UserError(f"{path} is not a {kind} file of Continual Shapes")
    if version != VERSIONS[kind]:
        raise UserError(f"{path} has {kind} format {version}; upgrade Continual Shapes to read it")


def damaged(path: Path, error: Exception | str) -> UserError:
    reason, path = str(error).partition("\n")[0], path.resolve() if path.is_symlink() else path
    return UserError(f"{path} is damaged ({reason}); delete it and run again to rebuild it")


@contextmanager
def create(path: Path, kind: str) -> Iterator[h5py.File]:
    """HDF5 1.10's layout has a checksum on each of the file's own structures."""
    try:
        with writing(path) as new, h5py.File(new, "w", libver="v110", locking=False) as file:
            file.attrs.update(format=kind, version=VERSIONS[kind])
            yield file
    except (OSError, RuntimeError) as error:  # HDF5 buries a full disk in a page of text
        if cause := re.search(r"errno = (\d+)", str(error)):
            raise OSError(int(cause[1]), os.strerror(int(cause[1])), str(path)) from None
        raise


def add_text(file: h5py.File, name: str, cells: Sequence[bytes]) -> None:
    """Of fixed length, since HDF5 keeps other text in a heap that no checksum covers."""
    kind = h5py.string_dtype(length=max(map(len, cells), default=0) or 1)
    file.create_dataset(name, data=np.array(cells, kind), compression="gzip", fletcher32=True)


def read(path: Path, kind: str) -> h5py.File:
    """Open without locks, which NFS and Lustre may lack; a finished file is never written again."""
    try:
        file = h5py.File(path, "r", locking=False, rdcc_nbytes=0)
        header = file.attrs["format"], file.attrs["version"]
    except FileNotFoundError:
        raise UserError(f"{path} is missing; run the workflow to build it") from None
    except UNREADABLE as error:
        raise damaged(path, error) from None
    check_version(path, kind, *header)
    return file


@contextmanager
def reading(path: Path, kind: str) -> Iterator[h5py.File]:
    """An open file, which is named if any part of it turns out to be damaged."""
    with read(path, kind) as file:
        try:
            yield file
        except UNREADABLE as error:
            raise damaged(path, error) from None
