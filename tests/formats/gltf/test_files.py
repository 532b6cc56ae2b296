"""Where a glTF file keeps its buffers, and which files are refused."""

import importlib.util

import numpy as np
import pytest

from pipeline.errors import MeshError
from pipeline.formats.companions import files_read
from pipeline.formats.mesh import load_mesh
from tests.formats.gltf.builder import (
    SQUARE,
    TYPES,
    assert_squares,
    data_uri,
    with_draco,
    with_meshopt,
)

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("bpy"), reason="no bpy")


@pytest.mark.parametrize("uri", ["my%20data/%C3%A9.bin", "my data/é.bin", r"MY DATA\é.BIN", None])
def test_buffers_beside_the_file_or_in_it(gltf, glb, uri):
    (buffer := glb.parent / "my data/é.bin").parent.mkdir()
    buffer.write_bytes(gltf.binary)
    path = gltf.save(glb.with_suffix(".gltf"), uri=uri or data_uri(gltf.binary))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    assert_squares(path, SQUARE)
    assert files_read(path).geometry == [path, buffer][: 2 if uri else 1]


def test_bytes_after_a_glb_do_no_harm(gltf, glb):
    glb.write_bytes(gltf.save(glb).read_bytes() + b"\r\n")
    assert_squares(glb, SQUARE)


def instanced(gltf, count):
    many = gltf.add("accessors", count=count, type="VEC3", componentType=TYPES["f4"])
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": many}}}


FAULTS = {
    "needs the glTF extension ACME_voxels": lambda gltf: gltf.require("ACME_voxels"),
    "glTF 1.0 is not read": lambda gltf: gltf["asset"].update(version="1.0"),
    "no faces": lambda gltf: gltf.part.update(mode=0),
    "NaN": lambda gltf: gltf.attribute(POSITION=np.where(SQUARE, SQUARE, np.nan)),
    "only zero-area faces": lambda gltf: gltf.node.update(scale=[0, 0, 0]),
    "the limit is 10,000,000": lambda gltf: instanced(gltf, 10**9),
    "damaged|high index": lambda gltf: gltf.attribute(POSITION=SQUARE[:3]),
    "damaged|long view": lambda gltf: gltf["bufferViews"][0].update(byteLength=9999),
    "damaged|cycle": lambda gltf: gltf.node.update(children=[0]),
    "damaged|no such mesh": lambda gltf: gltf.node.update(mesh=5),
    "damaged|cut Draco": lambda gltf: with_draco(gltf).update(byteLength=20),
    "damaged|cut meshopt": lambda gltf: with_meshopt(gltf).update(byteLength=20),
    "damaged|odd stride": lambda gltf: with_meshopt(gltf).update(byteStride=999),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_what_cannot_be_read_is_refused_with_a_reason(gltf, glb, reason):
    FAULTS[reason](gltf)
    with pytest.raises(MeshError, match=reason) as refusal:
        load_mesh(gltf.save(glb))
    assert type(refusal.value) is MeshError


def test_a_missing_buffer_is_named(gltf, glb):
    with pytest.raises(MeshError, match=r"its buffer scene\.bin is missing"):
        load_mesh(gltf.save(glb.with_suffix(".gltf"), uri="data/scene.bin"))
