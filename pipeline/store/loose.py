"""The single files that the `cshapes` command reads and writes."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.errors import UserError
from pipeline.store.atomic import writing


def read_points(path: Path) -> np.ndarray:
    """(N, 3) finite numbers from an .npy file."""
    points = _load(path)
    if not (isinstance(points, np.ndarray) and points.dtype.kind in "fiu"):
        raise UserError(f"{path} must be an .npy file with one array of numbers")
    if points.ndim != 2 or points.shape[1] != 3:
        raise UserError(f"{path} must hold points of shape (N, 3), not {points.shape}")
    if not np.isfinite(points).all():
        raise UserError(f"{path} holds NaN or infinite coordinates")
    return points


def read_surface(path: Path) -> Any:
    """Points from .npy, the true surface from an .npz of `cshapes sdf`, or a mesh as it lies."""
    from pipeline.geometry.mesh import load_mesh

    if path.suffix.lower() == ".npy":
        return read_points(path)
    if path.suffix.lower() != ".npz":
        return load_mesh(path, normalise=False)
    arrays = _load(path)
    if "surface_normals" not in getattr(arrays, "files", ()):
        raise UserError(f"{path} holds no surface; write it with `cshapes sdf`, without --points")
    return arrays["surface_points"], arrays["surface_normals"]


def write_views(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """With gzip, which any HDF5 reader has."""
    import h5py

    with writing(path) as scratch, h5py.File(scratch, "w", locking=False) as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, compression="gzip", compression_opts=1)


def _load(path: Path) -> Any:
    try:
        return np.load(path)
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise UserError(f"{path} is not a NumPy file of plain arrays") from None
