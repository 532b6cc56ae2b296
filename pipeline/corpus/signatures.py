"""Telling that two files hold one shape, whatever their names, materials and formats."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.errors import MeshError
from pipeline.formats.companions import find_uri, gltf_header, is_external
from pipeline.formats.finding import Finder

_PLACEMENT = ("mesh", "children", "matrix", "translation", "rotation", "scale", "weights")


def surface_moments(path: Path, axes: str) -> list[float]:
    """The extents, log area, and first and second moments of the normalised surface.

    They do not depend on units, position, the order of vertices or how flat faces are cut into
    triangles.
    """
    from pipeline.formats.mesh import load_mesh  # Planning imports trimesh only in a child.
    from pipeline.formats.polygons import FACES_AT_ONCE
    from pipeline.geometry.triangles import lengths

    mesh = load_mesh(path, up=axes)
    vertices = np.asarray(mesh.vertices)
    faces, sums = np.asarray(mesh.faces), np.zeros((4, 4))
    # With a fourth coordinate of 1, one product integrates 1, x and xx together.
    points = np.column_stack([vertices, np.ones(len(vertices))])
    for start in range(0, len(faces), FACES_AT_ONCE):
        a, b, c = points.take(faces[start : start + FACES_AT_ONCE].T, axis=0)
        areas = lengths(np.cross((b - a)[:, :3], (c - a)[:, :3])) / 2
        sums += sum((own.T * areas) @ own for own in (a, b, c, a + b + c)) / 12
    area, first, second = sums[3, 3], sums[3, :3], sums[np.triu_indices(3)]
    moments = np.ptp(vertices, axis=0), np.log(area), first / area, second / area
    return np.hstack(moments).round(7).tolist()


def stored_geometry(path: Path, finder: Finder) -> str:
    """A hash of a glTF file's positions, indices and node placements; empty if it is damaged.

    This takes no import, and so knows only copies that were neither rescaled nor exported anew.
    """
    try:
        with finder.open(path) as file:
            header = gltf_header(file)
            start = file.tell() + 8

            def view_bytes(view: dict[str, Any]) -> bytes:
                offset, length = view.get("byteOffset", 0), view["byteLength"]
                buffer = header["buffers"][view["buffer"]]
                if "uri" not in buffer:
                    file.seek(start + offset)
                    return file.read(length)
                if not is_external(buffer):
                    return base64.b64decode(buffer["uri"].partition(",")[2])[offset:][:length]
                if not (found := find_uri(finder, path.parent, buffer["uri"])):
                    raise LookupError
                with finder.open(found) as other:
                    other.seek(offset)
                    return other.read(length)

            placements = [[node.get(key) for key in _PLACEMENT] for node in header["nodes"]]
            digest = hashlib.sha256(ascii(placements).encode())
            for index in _geometry_views(header):
                view = header["bufferViews"][index]
                packed = view.get("extensions", {}).get("EXT_meshopt_compression")
                digest.update(view_bytes(packed or view))
    except (MeshError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return ""
    return digest.hexdigest()[:16]


def _geometry_views(header: Any) -> list[int]:
    views = []
    for primitive in (p for mesh in header["meshes"] for p in mesh["primitives"]):
        if packed := primitive.get("extensions", {}).get("KHR_draco_mesh_compression"):
            views.append(packed["bufferView"])
            continue
        for index in (primitive["attributes"].get("POSITION"), primitive.get("indices")):
            if index is not None:
                accessor = header["accessors"][index]
                parts = accessor, accessor.get("sparse", {}).get("values", {})
                views += [part["bufferView"] for part in parts if "bufferView" in part]
    return list(dict.fromkeys(views))
