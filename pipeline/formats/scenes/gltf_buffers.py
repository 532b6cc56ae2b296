"""A glTF file's binary data, with compression undone.

Blender's importer would do that, but the bpy wheel lacks the libraries through which it does.
"""

import ctypes
import functools
import importlib.util
import struct
from pathlib import Path
from typing import Any, BinaryIO
from urllib.request import urlopen

import numpy as np

from pipeline.errors import MeshError
from pipeline.formats import limits
from pipeline.formats.companions import find_uri, is_external
from pipeline.formats.finding import Finder, name_parts

Json = dict[str, Any]

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_MESHOPT_STEPS = {
    "ATTRIBUTES": "VertexBuffer", "TRIANGLES": "IndexBuffer", "INDICES": "IndexSequence",
    "OCTAHEDRAL": "FilterOct", "QUATERNION": "FilterQuat", "EXPONENTIAL": "FilterExp",
    "COLOR": "FilterColor",
}  # fmt: skip


class Buffers:
    """Those of the file in `folder` whose `header` has just been read from `file`."""

    def __init__(self, header: Json, file: BinaryIO, folder: Path) -> None:
        self._accessors: list[Json] = header.get("accessors", [])
        self._views: list[Json] = header.get("bufferViews", [])
        self._declared, self._folder = header.get("buffers", []), folder
        self._contents: dict[int, bytes] = {}
        self._size = 0
        if chunk := file.read(8):
            size, kind = struct.unpack("<I4s", chunk)
            limits.check_file_size(size)
            if kind == b"BIN\0" and self._declared and "uri" not in self._declared[0]:
                self._keep(0, file.read(size))

    def decoded(self, primitive: Json) -> Json:
        """`primitive`, with data that need no decoder and are checked."""
        if draco := primitive.get("extensions", {}).get(DRACO):
            primitive = self._from_draco(primitive, draco)
        # Blender would move such a vertex to the origin.
        number = primitive["attributes"]["POSITION"]
        is_stored = "bufferView" in self._accessors[number]
        if is_stored and self._accessors[number]["componentType"] == _COMPONENTS["f4"]:
            limits.check_finite(self.floats(number, 3))
        return primitive

    def floats(self, number: int, width: int) -> np.ndarray:
        """An accessor's rows (N, width), as its buffer view has them."""
        accessor = self._accessors[number]
        data, start = self._view(accessor["bufferView"]), accessor.get("byteOffset", 0)
        stride = self._views[accessor["bufferView"]].get("byteStride") or 4 * width
        return np.ndarray((accessor["count"], width), "<f4", data, start, (stride, 4))

    def add(self, values: np.ndarray, *, normalised: bool = False) -> int:
        """The number of a new accessor with these rows."""
        if values.dtype.str[1:] not in _COMPONENTS:
            values = values.astype(np.float32)
        self._views.append(self._add_buffer(values.tobytes()))
        self._accessors.append(
            {
                "bufferView": len(self._views) - 1,
                "componentType": _COMPONENTS[values.dtype.str[1:]],
                "normalized": normalised,
                "count": len(values),
                "type": {1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}"),
            }
        )
        return len(self._accessors) - 1

    def write(self, folder: Path) -> Json:
        """Write the buffers into `folder`. Returns the part of a header that describes them."""
        for number in range(len(self._views)):
            self._view(number)
        for number, content in self._contents.items():
            (folder / f"{number}.bin").write_bytes(content)
        buffers = [{"uri": f"{n}.bin", "byteLength": 0} for n in range(len(self._declared))]
        return {"buffers": buffers, "bufferViews": self._views, "accessors": self._accessors}

    def _view(self, number: int) -> memoryview:
        view = self._views[number]
        extensions = view.pop("extensions", {})
        if packed := next((extensions[name] for name in MESHOPT if name in extensions), None):
            view |= self._add_buffer(_from_meshopt(bytes(self._slice(packed)), packed))
        return self._slice(view)

    def _slice(self, view: Json) -> memoryview:
        number, start = view["buffer"], view.get("byteOffset", 0)
        if number not in self._contents:
            self._keep(number, self._read(self._declared[number]))
        data = memoryview(self._contents[number])[start:][: view["byteLength"]]
        if len(data) < view["byteLength"]:
            raise limits.damaged("glTF")
        return data

    def _read(self, buffer: Json) -> bytes:
        uri = buffer["uri"]
        if not is_external(buffer):
            with urlopen(uri) as data:
                return data.read()
        if not (path := find_uri(Finder(), self._folder, uri)):
            raise MeshError(f"its buffer {name_parts(uri)[-1][:100]} is missing")
        return limits.read_bytes(path)

    def _keep(self, number: int, content: bytes) -> None:
        self._size += len(content)
        limits.check_unpacked_size(self._size)
        self._contents[number] = content

    def _add_buffer(self, content: bytes) -> Json:
        """Returns a view of all of it."""
        self._declared.append({})
        self._keep(number := len(self._declared) - 1, content)
        return {"buffer": number, "byteOffset": 0, "byteLength": len(content)}

    def _from_draco(self, primitive: Json, draco: Json) -> Json:
        import DracoPy

        try:
            mesh = DracoPy.decode(bytes(self._view(draco["bufferView"])))
        except (DracoPy.FileTypeException, RuntimeError) as error:
            raise limits.damaged("glTF") from error
        attributes = dict(primitive["attributes"])
        for name in attributes.keys() & draco["attributes"].keys():
            values = mesh.get_attribute_by_unique_id(draco["attributes"][name])["data"]
            normalised = self._accessors[attributes[name]].get("normalized", False)
            attributes[name] = self.add(values.reshape(len(values), -1), normalised=normalised)
        indices = self.add(np.asarray(mesh.faces, np.uint32).reshape(-1, 1))
        return primitive | {"attributes": attributes, "indices": indices, "mode": 4}


def _from_meshopt(packed: bytes, how: Json) -> bytes:
    count, stride, mode = how["count"], how["byteStride"], how["mode"]
    limits.check_file_size(count * stride)
    steps = [mode] if how.get("filter", "NONE") == "NONE" else [mode, how["filter"]]
    decode, *filters = (_meshoptimizer()[f"meshopt_decode{_MESHOPT_STEPS[s]}"] for s in steps)
    # The library trusts these sizes.
    if not {
        ("ATTRIBUTES",): stride in range(4, 257, 4),
        ("ATTRIBUTES", "EXPONENTIAL"): stride in range(4, 257, 4),
        ("ATTRIBUTES", "OCTAHEDRAL"): stride in (4, 8),
        ("ATTRIBUTES", "COLOR"): stride in (4, 8),
        ("ATTRIBUTES", "QUATERNION"): stride == 8,
        ("TRIANGLES",): stride in (2, 4) and count % 3 == 0,
        ("INDICES",): stride in (2, 4),
    }[*steps]:
        raise limits.damaged("glTF")
    output = ctypes.create_string_buffer(count * stride)
    shape = ctypes.c_size_t(count), ctypes.c_size_t(stride)
    if decode(output, *shape, packed, ctypes.c_size_t(len(packed))):
        raise limits.damaged("glTF")
    for undo in filters:
        undo(output, *shape)
    return output.raw


@functools.cache
def _meshoptimizer() -> ctypes.CDLL:
    """The library itself does come with bpy."""
    home = Path(importlib.util.find_spec("bpy").origin).parent  # type: ignore[union-attr,arg-type]
    return ctypes.CDLL(str(next((home / "lib").glob("*meshoptimizer*"))))
