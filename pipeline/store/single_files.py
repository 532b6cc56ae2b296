"""The single files that the `cshapes` command reads and writes."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.errors import MeshError, UserError
from pipeline.formats import limits
from pipeline.formats.ply_tables import Table, read_tables
from pipeline.store.atomic import writing

CLOUD_SUFFIXES = (".npy", ".npz", ".ply", ".xyz")


def read_points(path: Path) -> np.ndarray:
    """(N, 3) finite numbers from an .npy file."""
    return as_points(path, load_arrays(path))


def read_cloud(path: Path) -> np.ndarray:
    """(N, 3) finite numbers from a file with one of CLOUD_SUFFIXES."""
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return as_points(path, read_surface(path)[0])
    return as_points(
        path, {".npy": load_arrays, ".ply": _ply_points, ".xyz": _xyz_points}[suffix](path)
    )


def _ply_points(path: Path) -> np.ndarray:
    try:
        tables = read_tables(limits.read_bytes(path))
    except MeshError as error:
        raise UserError(f"{path}: {error}") from None
    # A mesh's vertices do not cover its surface evenly.
    if any(tables[name].rows for name in ("face", "tristrips") if name in tables):
        raise UserError(f"{path} is a mesh; sample its surface with `cshapes sdf` first")
    points = tables.get("vertex", Table()).columns("xyz")
    return np.empty((0, 3)) if points is None else points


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


def as_points(path: Path | str, points: Any) -> np.ndarray:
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
    arrays = load_arrays(path)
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
    content = {".obj": _as_obj, ".ply": _as_ply, ".glb": _as_glb}[path.suffix.lower()](shape)
    with writing(path) as scratch:
        scratch.write_bytes(content)


def _as_obj(shape: Any) -> bytes:
    decimals = 8 + max(0, -int(np.log10(shape.scale)))
    return shape.export(file_type="obj", digits=decimals).encode()


def _as_ply(shape: Any) -> bytes:
    """With doubles. trimesh writes floats, which are half a metre apart at map coordinates."""
    corners = getattr(shape, "faces", np.empty((0, 3)))
    faces = np.empty(len(corners), [("size", "u1"), ("corners", "<i4", 3)])
    faces["size"], faces["corners"] = 3, corners
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(shape.vertices)}"]
    header += [f"property double {axis}" for axis in "xyz"]
    if len(faces):
        header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    text = "\n".join([*header, "end_header\n"])
    return text.encode() + shape.vertices.astype("<f8").tobytes() + faces.tobytes()


def _as_glb(shape: Any) -> bytes:
    """Its vertices can only be floats, so a shape that lies far away is placed by its node."""
    from trimesh import Scene

    centre, scene, placement = shape.bounds.mean(axis=0), Scene(), np.eye(4)
    if np.abs(centre).max() > 100 * shape.scale:
        placement[:3, 3] = centre
    scene.add_geometry(shape.copy().apply_translation(-placement[:3, 3]), transform=placement)
    return scene.export(file_type="glb")


def load_arrays(path: Path) -> Any:
    try:
        return np.load(path)
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise UserError(f"{path} is not a NumPy file of plain arrays") from None
