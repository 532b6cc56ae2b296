"""Format versions, and the opening and creating of HDF5 files that carry them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import hdf5plugin

from pipeline.errors import UserError
from pipeline.store.atomic import writing

VERSIONS = {"shard": 1, "pictures": 1, "scores": 1, "checkpoint": 1, "dataset": 1}
"""Raising one of these needs a migration: what a release has stored must open in later ones."""
COMPRESSED = {**hdf5plugin.Blosc(cname="zstd", clevel=1), "fletcher32": True}


def check_version(path: Path, kind: str, found_kind: object, version: object) -> None:
    if found_kind != kind:
        raise UserError(f"{path} is not a {kind} file of Continual Shapes")
    if version != VERSIONS[kind]:
        raise UserError(f"{path} has {kind} format {version}; upgrade Continual Shapes to read it")


def damaged(path: Path | str, error: Exception) -> UserError:
    reason = str(error).partition("\n")[0]
    return UserError(f"{path} is damaged ({reason}); delete it and run again to rebuild it")


@contextmanager
def create(path: Path, kind: str) -> Iterator[h5py.File]:
    with writing(path) as scratch, h5py.File(scratch, "w", locking=False) as file:
        file.attrs.update(format=kind, version=VERSIONS[kind])
        yield file


def read(path: Path, kind: str) -> h5py.File:
    """Open without locks, which NFS and Lustre may lack; a finished file is never written again."""
    try:
        file = h5py.File(path, "r", locking=False, rdcc_nbytes=0)
    except FileNotFoundError:
        raise UserError(f"{path} is missing; run the workflow to build it") from None
    except OSError as error:
        raise damaged(path, error) from None
    check_version(path, kind, file.attrs.get("format"), file.attrs.get("version"))
    return file
