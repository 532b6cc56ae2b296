"""Builds small glTF 2.0 files, whose right reading the tests work out for themselves."""

import base64
import ctypes
import io
import json
import struct

import DracoPy
import numpy as np
from PIL import Image

from pipeline.formats.mesh import load_mesh
from pipeline.formats.scenes.gltf_buffers import _meshoptimizer

SQUARE = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
FACES = np.uint16([[0, 1, 2], [0, 2, 3]])
UV = np.float32([[0, 1], [1, 1], [1, 0], [0, 0]])  # glTF's v runs downwards
TYPES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TEXELS = np.uint8([[[230, 30, 30], [30, 230, 30]], [[30, 30, 230], [230, 230, 30]]])
TEXTURE = TEXELS.repeat(32, 0).repeat(32, 1)


class Gltf(dict):
    """A file under construction. It starts as one node with a unit square that faces +z."""

    def __init__(self):
        self.binary = b""
        self.part = {"attributes": {}, "indices": self.accessor(FACES.reshape(-1, 1))}
        self.node = {"mesh": 0}
        self.attribute(POSITION=SQUARE, TEXCOORD_0=UV)
        self.update(asset={"version": "2.0"}, scenes=[{"nodes": [0]}], nodes=[self.node])
        self.update(meshes=[{"primitives": [self.part]}])

    def add(self, kind, **entry):
        self.setdefault(kind, []).append(entry)
        return len(self[kind]) - 1

    def view(self, data, **more):
        start, data = len(self.binary), bytes(data)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def accessor(self, array, **more):
        kind = {1: "SCALAR", 16: "MAT4"}.get(array.shape[1], f"VEC{array.shape[1]}")
        entry = {"componentType": TYPES[array.dtype.str[1:]], "type": kind, "count": len(array)}
        return self.add("accessors", **entry | {"bufferView": self.view(array.tobytes())} | more)

    def attribute(self, normalized=False, **arrays):
        for name, array in arrays.items():
            self.part["attributes"][name] = self.accessor(array, normalized=normalized)

    def require(self, *names):
        self["extensionsUsed"] = self["extensionsRequired"] = names

    def texture(self, pixels=TEXTURE, kind="PNG", **sampler):
        view = self.view(encoded(pixels, kind))
        source = self.add("images", bufferView=view, mimeType=f"image/{kind.lower()}")
        return {
            "index": self.add("textures", source=source, sampler=self.add("samplers", **sampler))
        }

    def paint(self, factor=(1, 1, 1, 1), texture=None, **more):
        colour = {"baseColorFactor": factor} | ({"baseColorTexture": texture} if texture else {})
        self.part["material"] = self.add("materials", pbrMetallicRoughness=colour, **more)

    def save(self, path, **buffer):
        header = self | {
            "buffers": [{"byteLength": len(self.binary), **buffer}, *self.get("buffers", ())]
        }
        content = json.dumps(header).encode()
        if path.suffix == ".glb":
            content += b" " * (-len(content) % 4)
            chunks = [(b"JSON", content), (b"BIN\0", self.binary)]
            body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
            content = struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
        path.write_bytes(content)
        return path


def encoded(pixels, kind="PNG"):
    Image.fromarray(pixels).save(content := io.BytesIO(), kind, lossless=True, quality=100)
    return content.getvalue()


def data_uri(content):
    return f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"


def assert_squares(path, *squares, tolerance=1e-5):
    """The file holds just the faces of these squares (4, 3), wound as they are."""
    found = load_mesh(path, normalise=False).triangles
    wanted = np.concatenate([np.asarray(square)[FACES] for square in squares])
    assert len(found) == len(wanted)
    turns = np.concatenate([np.roll(found, turn, axis=1) for turn in range(3)])
    assert np.abs(wanted[:, None] - turns).max(axis=(2, 3)).min(axis=1).max() < tolerance


def with_draco(gltf):
    more = {7: UV, 8: np.uint8([[255, 0, 0, 255]] * 4)}
    packed = DracoPy.encode(SQUARE, FACES, quantization_bits=16, generic_attributes=more)
    position = DracoPy.decode(packed).get_attribute_by_type(0)["unique_id"]
    gltf.attribute(COLOR_0=more[8], normalized=True)
    for accessor in gltf["accessors"]:
        del accessor["bufferView"]
    numbers = {"POSITION": position, "TEXCOORD_0": 7, "COLOR_0": 8}
    draco = {"bufferView": gltf.view(packed), "attributes": numbers}
    gltf.part["extensions"] = {"KHR_draco_mesh_compression": draco}
    gltf.require("KHR_draco_mesh_compression")
    return gltf["bufferViews"][-1]


def with_meshopt(gltf, name="EXT_meshopt_compression"):
    library, size = _meshoptimizer(), ctypes.c_size_t
    packed = ctypes.create_string_buffer(999)
    # The exponential filter stores a number as a byte of exponent over 24 bits of mantissa.
    filtered = (np.int32(SQUARE * 4) | np.int32(-2 << 24)).tobytes()
    length = library.meshopt_encodeVertexBuffer(packed, size(999), filtered, size(4), size(12))
    points = {"mode": "ATTRIBUTES", "filter": "EXPONENTIAL", "count": 4, "byteStride": 12}
    points |= gltf["bufferViews"][gltf.view(packed.raw[:length])]
    length = library.meshopt_encodeIndexBuffer(
        packed, size(999), np.uint32(FACES).tobytes(), size(6)
    )
    faces = {"mode": "TRIANGLES", "count": 6, "byteStride": 2}
    faces |= gltf["bufferViews"][gltf.view(packed.raw[:length])]
    gltf["buffers"] = [{"byteLength": 999, "extensions": {name: {"fallback": True}}}]
    for view, how in zip(gltf["bufferViews"], (faces, points), strict=False):
        view |= {"buffer": 1, "extensions": {name: how}}
    gltf.require(name)
    return points
