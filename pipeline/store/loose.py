"""The single files that the `cshapes` command reads and writes."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.errors import UserError
from pipeline.store.atomic import writing

CLOUD_SUFFIXES = (".npy", ".npz", ".ply", ".xyz")


def read_points(path: Path) -> np.ndarray:
    """(N, 3) finite numbers from an .npy file."""
    return _as_points(path, _load(path))


def read_cloud(path: Path) -> np.ndarray:
    """(N, 3) finite numbers from a file with one of CLOUD_SUFFIXES."""
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return _as_points(path, read_surface(path)[0])
    return _as_points(path, {".npy": _load, ".ply": _ply_points, ".xyz": _xyz_points}[suffix](path))


def _ply_points(path: Path) -> np.ndarray:
    from trimesh.exchange.ply import load_ply

    try:
        with path.open("rb") as file:
            content = load_ply(file, skip_materials=True)
        announced = content["metadata"]["_ply_raw"]["vertex"]["length"]
    except (ValueError, LookupError, TypeError):
        raise UserError(f"{path} is not a PLY file of points, or is damaged") from None
    if len(content.get("faces", ())):  # a mesh's vertices do not cover its surface evenly
        raise UserError(f"{path} is a mesh; sample its surface with `cshapes sdf` first")
    if len(points := content.get("vertices", np.empty((0, 3)))) < announced:
        raise UserError(f"{path} is truncated")
    return points


def _xyz_points(path: Path) -> np.ndarray:
    """A point to a line, under any header. Further columns, such as colours, are ignored."""
    points: list[tuple[float, ...]] = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        # Where something else parts the columns, a comma within a number is its decimal mark.
        cells = (
            re.split(r",?[;\s]+", line) if re.search(r"\d[;\s]+[-+.\d]", line) else line.split(",")
        )
        try:
            x, y, z = (float(cell.replace(",", ".")) for cell in cells[:3])
            points.append((x, y, z))
        except ValueError:
            if points:
                raise UserError(f"{path}, line {number}: expected x, y and z") from None
    return np.array(points).reshape(-1, 3)


def _as_points(path: Path, points: Any) -> np.ndarray:
    if not (isinstance(points, np.ndarray) and points.dtype.kind in "fiu"):
        raise UserError(f"{path} must be an .npy file with one array of numbers")
    if points.ndim != 2 or points.shape[1] != 3:
        raise UserError(f"{path} must hold points of shape (N, 3), not {points.shape}")
    if not np.isfinite(points).all():
        raise UserError(f"{path} holds NaN or infinite coordinates")
    return points


def read_surface(path: Path) -> Any:
    """Points from .npy, the true surface from an .npz of `cshapes sdf`, or a mesh as it lies."""
    from pipeline.formats.mesh import load_mesh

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


def write_shape(path: Path, shape: Any) -> None:
    """A trimesh mesh or point cloud, in the format that the suffix names."""
    with writing(path) as scratch, scratch.open("wb") as file:
        shape.export(file, path.suffix[1:].lower())


def _load(path: Path) -> Any:
    try:
        return np.load(path)
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise UserError(f"{path} is not a NumPy file of plain arrays") from None
