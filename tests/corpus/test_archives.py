"""A corpus in zip files is the corpus that they unpack to."""

import errno
import io
import shutil
import stat
import tempfile
import zipfile

import numpy as np
import pytest
from PIL import Image

from pipeline.corpus import listing
from pipeline.corpus.opening import opened
from pipeline.errors import MeshError, UserError
from pipeline.formats import limits
from pipeline.formats.mesh import load_model
from pipeline.settings.stages import ViewSettings
from pipeline.stages import sketch_views
from tests.corpus.trees import list_meshes, write, zipped

OBJ = (
    "mtllib m.mtl\nusemtl a\nv 0 0 0\nv {} 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nf 1/1 2/1 3/1\nf 1 2 4\n"
)
MESH = "03001627/a/models/model_normalized.obj"


def png(red):
    Image.new("RGB", (1, 1), (red, 0, 0)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def model(folder, number):
    return {
        f"{folder}/models/model_normalized.obj": OBJ.format(number).encode(),
        f"{folder}/models/m.mtl": b"newmtl a\r\nmap_Kd -s 1 1 1 ..\\Images\\CH\xc3\xa9ne.jpg\r\n",
        f"{folder}/models/model_normalized.solid.binvox": b"voxels",
        f"{folder}/images/chéne.jpg": png(number),
    }


CHAIRS, MUGS = model("03001627/a", 1) | model("03001627/b", 2), model("03797390/c", 3)
LITTER = {"__MACOSX/03001627/a/models/._model_normalized.obj": b"", "03001627/.DS_Store": b""}


def load(root, found):
    with opened(root / found.path, found) as (path, axes):
        return load_model(path, up=axes), sketch_views(
            path, found[:2], axes, ViewSettings(count=1, size=16)
        )


def nested(name):
    return f"ShapeNetCore.v2/{name}"


PER_SYNSET = {"03001627.zip": zipped(CHAIRS | LITTER), "03797390.zip": zipped(MUGS)}
LAYOUTS = {
    "per synset": PER_SYNSET,
    "in their own folder": {nested(name): content for name, content in PER_SYNSET.items()},
    "one big zip": {"download.zip": zipped(CHAIRS | MUGS, nested), "taxonomy.json": b"[]"},
    "no synset folder": PER_SYNSET | {"03797390.zip": zipped(MUGS, lambda name: name[9:])},
    "backslashes": {"all.ZIP": zipped(CHAIRS | MUGS, lambda name: name.replace("/", "\\"))},
    "dot slash": {"all.zip": zipped(CHAIRS | MUGS, "./{}".format)},
    "beside the folders": PER_SYNSET | CHAIRS | MUGS,
    "half unpacked": PER_SYNSET | model("03001627/a", 1) | {"03001627/b/images/x.jpg": b""},
    "downloaded twice": PER_SYNSET | {"03797390 (1).zip": zipped(MUGS)},
    "other zips": PER_SYNSET | {"notes.zip": zipped({"a/b.txt": b"", "c/d.txt": b""})},
}


@pytest.mark.parametrize("layout", [*LAYOUTS, "the zip itself"])
def test_zips_give_the_arrays_of_the_unpacked_corpus(tmp_path, layout):
    plain = write(tmp_path / "plain", CHAIRS | MUGS)
    root = write(tmp_path / "zips", LAYOUTS.get(layout, LAYOUTS["one big zip"]))
    root = root if layout in LAYOUTS else root / "download.zip"
    objects = sorted(list_meshes(root))
    assert [found[:2] for found in objects] == [("chair", "a"), ("chair", "b"), ("mug", "c")]
    for number, (found, twin) in enumerate(zip(objects, list_meshes(plain), strict=True), 1):
        (loaded, arrays), (_, expected) = load(root, found), load(plain, twin)
        np.testing.assert_equal(arrays, expected)
        assert loaded.materials[0].texture.tolist() == [[[number, 0, 0, 255]]]


@pytest.mark.parametrize(("name", "folder"), [("bed", ""), ("x", "bed/"), ("x", "ModelNet10/bed/")])
def test_a_zip_of_loose_meshes_keeps_its_split_folders(tmp_path, name, folder):
    files = {f"{folder}{split}/{split}.obj": OBJ.format(1) for split in ("test", "train")}
    objects = list_meshes(write(tmp_path, {f"{name}.zip": zipped(files)}))
    assert [(o.class_name, o.split) for o in objects] == [("bed", "test"), ("bed", "train")]


def test_unpacking_a_zip_changes_no_hash(tmp_path):
    zips, plain = write(tmp_path / "a", PER_SYNSET), write(tmp_path / "b", CHAIRS | MUGS)
    hashes = [[(o.geometry, o.appearance) for o in list_meshes(root)] for root in (zips, plain)]
    assert hashes[0] == hashes[1]


def test_unpacked_objects_keep_their_stamps_beside_their_zip(tmp_path):
    alone = list_meshes(write(tmp_path, CHAIRS | MUGS))
    assert list_meshes(write(tmp_path, PER_SYNSET)) == alone


def test_stamps_follow_content_and_not_the_download(tmp_path):
    def stamps(files, **options):
        write(tmp_path, {"03001627.zip": zipped(files, **options)})
        return [stamp for o in list_meshes(tmp_path) for stamp in (o.geometry, o.appearance)]

    before = np.array(stamps(CHAIRS))
    assert (stamps(CHAIRS, method=zipfile.ZIP_STORED) == before).all()
    edited = stamps(CHAIRS | {MESH: OBJ.format(7)})
    assert (edited != before).tolist() == [True, True, False, False]
    repainted = stamps(CHAIRS | {"03001627/a/images/chéne.jpg": png(9)})
    assert (repainted != before).tolist() == [False, True, False, False]


def test_one_object_is_unpacked_at_a_time_from_a_zip_that_is_opened_once(tmp_path, monkeypatch):
    objects = listing.list_meshes(write(tmp_path, {"03001627.zip": zipped(CHAIRS)})).objects
    opens, original = [], zipfile.ZipFile
    monkeypatch.setattr(zipfile, "ZipFile", lambda path: opens.append(path) or original(path))
    for found in objects:
        with opened(tmp_path / found.path, found) as (path, _):
            files = sorted(file.name for file in path.parents[3].rglob("*") if file.is_file())
        assert files == ["chéne.jpg", "m.mtl", "model_normalized.obj"]
        assert not path.parents[3].exists()
    assert len(opens) == 1


def test_a_zip_writes_nothing_outside_its_folder(tmp_path, monkeypatch):
    scratch = tmp_path / "deep/scratch"
    scratch.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    escapes = ["../out.mtl", "03001627/../../out.mtl", "..\\..\\out.mtl", f"{tmp_path}/out.mtl"]
    libraries = [*escapes, "../../../../out.mtl", "link.mtl"]
    link = zipfile.ZipInfo("03001627/a/models/link.mtl")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    files = {MESH: "".join(f"mtllib {name}\n" for name in libraries) + OBJ.format(1)}
    files |= dict.fromkeys([*escapes, "03001627/../x.obj", "/03001627/x.obj", link], str(tmp_path))
    write(tmp_path, {"in/03001627.zip": zipped(files, lambda name: name)})
    (found,) = list_meshes(tmp_path / "in")
    with opened(tmp_path / "in" / found.path, found) as (path, _):
        written = {file for file in tmp_path.rglob("*") if file.is_symlink() or file.is_file()}
    assert written == {path, tmp_path / "in/03001627.zip"}


def encrypted(content):
    flags = content.index(b"PK\1\2") + 8
    return content[:flags] + b"\1" + content[flags + 1 :]


REFUSED = {
    "cut short": zipped(CHAIRS)[:-30],
    "no zip file": b"<html>Please log in</html>",
    "encrypted": encrypted(zipped(CHAIRS)),
    "Deflate": zipped(CHAIRS, method=zipfile.ZIP_BZIP2),
    "unpack it once": zipped({nested("03001627.zip"): zipped(CHAIRS)}),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_an_unusable_zip_is_named(tmp_path, reason):
    with pytest.raises(UserError, match=rf"chairs\.zip.*{reason}"):
        list_meshes(write(tmp_path, MUGS | {"chairs.zip": REFUSED[reason]}))


def test_a_damaged_member_costs_one_object(tmp_path):
    content = zipped(CHAIRS, method=zipfile.ZIP_STORED).replace(b"v 1 0 0", b"v 5 0 0")
    first, second = list_meshes(write(tmp_path, {"03001627.zip": content}))
    with pytest.raises(MeshError, match=r"model_normalized\.obj is damaged in its zip"):
        load(tmp_path, first)
    assert len(load(tmp_path, second)[0].mesh.faces) == 2


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_UNPACKED_BYTES"])
def test_a_declared_size_is_refused_before_anything_is_written(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 50)
    monkeypatch.delattr(shutil, "copyfileobj")
    with pytest.raises(MeshError, match="the limit is 50"):
        load(tmp_path, list_meshes(write(tmp_path, PER_SYNSET))[0])


def test_a_full_disk_is_not_the_objects_fault(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", full)
    with pytest.raises(OSError, match="No space"):
        load(tmp_path, list_meshes(write(tmp_path, PER_SYNSET))[0])


@pytest.mark.parametrize("files", [CHAIRS, PER_SYNSET])
def test_a_corpus_that_vanishes_is_not_the_objects_fault(tmp_path, files):
    found = list_meshes(write(tmp_path / "disk", files))[0]
    shutil.rmtree(tmp_path / "disk")
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "disk", found)
