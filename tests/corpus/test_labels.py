"""Classes from tables and from the published data sets' own files, and files that go unused."""

import gzip
import json

import numpy as np
import pytest

from pipeline.corpus import corpus as corpus_module
from pipeline.corpus.opening import opened
from pipeline.errors import UserError
from pipeline.formats.mesh import load_mesh
from pipeline.settings.load import load_settings
from tests.corpus.trees import QUADS, box, corners, scan, write, zipped

FLAT = {"a.obj": box(1), "deep/er/007.glb": "", "Café/scene.gltf": "", "spare.obj": "", "x.dae": ""}
LABELLED = {("mug", "a"): "a.obj", ("chair", "007"): "deep/er/007.glb"}
TABLE = "class,id\nmug,a\n03001627,007\n"
LVIS = json.dumps({"mug": ["a", "gone"], "chair": ["007"]}).encode()


@pytest.fixture(autouse=True)
def names_alone(monkeypatch):
    monkeypatch.setattr(corpus_module, "separate_copies", lambda root, objects: objects)


@pytest.fixture
def flat(tmp_path):
    def flat(name, content, setting="labels", files=FLAT):
        table = write(tmp_path, {name: content}) / name
        return scan(write(tmp_path / "meshes", files), **{setting: table})

    return flat


def paths(corpus):
    return {found[:2]: found.path for found in corpus.objects}


def splits(corpus):
    return {found.id: found.split for found in corpus.objects}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ids.csv", TABLE),
        ("paths.csv", "path,class\n./a.obj,mug\ndeep\\er\\007.glb,chair\n"),
        (
            "excel.csv",
            "sep=;\r\nClass;ID;Notes\r\nmug;a\r\nchair;7;é\r\n;;\r\n".encode("utf-8-sig"),
        ),
        ("unicode.txt", TABLE.replace(",", "\t").encode("utf-16")),
        ("mac.csv", TABLE.replace("\n", "\r")),
        ("ids.csv.gz", gzip.compress(TABLE.encode())),
        ("rows.json", json.dumps([{"class": "mug", "path": "a.obj"}, {"class": "chair", "id": 7}])),
        ("lvis.json", LVIS),
        ("lvis.json.gz", gzip.compress(LVIS)),
    ],
)
def test_each_form_of_table_gives_the_same_corpus(flat, name, content):
    corpus = flat(name, content)
    assert paths(corpus) == LABELLED
    assert sorted(corpus.unused) == ["Café/scene.gltf", "spare.obj", "x.dae"]


def test_a_model_with_a_generic_name_goes_by_its_folder(flat):
    for table in ("class,id\ncup,Café\n", "class,path\ncup,Cafe\u0301/scene.gltf\n"):
        assert paths(flat("t.csv", table)) == {("cup", "Café"): "Café/scene.gltf"}


@pytest.mark.parametrize("setting", ["labels", "split"])
def test_one_table_gives_classes_and_splits(flat, setting):
    corpus = flat("t.csv", "class,id,split\nmug,a,Test\nchair,007,val\n", setting)
    assert (paths(corpus), splits(corpus)) == (LABELLED, {"a": "test", "007": "val"})


@pytest.mark.parametrize("setting", ["labels", "split"])
def test_spellings_of_one_class_are_one_class(flat, setting):
    table = "class,id,split\nMUG,a,val\nmug,spare,val\nmug,007,val\nmug.,Café,val\n"
    corpus = flat("t.csv", table, setting)
    assert [(o.class_name, o.split) for o in corpus.objects] == [("mug", "val")] * 4


def test_a_split_needs_no_classes_beside_labels(tmp_path):
    write(tmp_path, {"labels.csv": TABLE, "split.csv": "id,split\na,val\n7,test\n"})
    meshes = write(tmp_path / "meshes", FLAT)
    corpus = scan(meshes, labels=tmp_path / "labels.csv", split=tmp_path / "split.csv")
    assert splits(corpus) == {"a": "val", "007": "test"}


def test_namesakes_are_told_apart_by_their_paths(flat):
    files = {"x/1.obj": box(1), "y/1.obj": box(2)}
    assert len(flat("t.csv", "class,path\nmug,x/1.obj\nmug,y/1.obj\n", files=files).objects) == 2
    assert paths(flat("t.csv", "class,id\ny,1\n", files=files)) == {("y", "1"): "y/1.obj"}
    with pytest.raises(UserError, match=r"'1' may mean x/1\.obj or y/1\.obj"):
        flat("t.csv", "class,id\nmug,1\n", files=files)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ansi.csv", "class,id\ncafé,a\n".encode("cp1252"), "save it as 'CSV UTF-8'"),
        ("book.xlsx", zipped({"xl/workbook.xml": "é" * 99}), "save it as 'CSV UTF-8'"),
        ("t.csv", "kind,file\nmug,a\n", "no row names the columns"),
        ("t.csv", "id,split\na,train\n", "no class column"),
        ("t.csv", "class,id\nmug,a\n,007\n", "a row without a class"),
        ("t.csv", "class,id\nmug,b\n", "such as 'b', is among the meshes"),
        ("t.csv", "class,id\nmug,a\nmug,1.2E+17\n", "does not name one object"),
        ("t.json", '{"mug": "a"}', "'mug' has no list of ids"),
        ("t.json", "[1]", "not of a form that is known"),
        ("t.json.gz", gzip.compress(LVIS)[:-9], "cannot be read"),
    ],
)
def test_a_table_that_cannot_be_used_names_the_cause(flat, name, content, message):
    with pytest.raises(UserError, match=f"labels: .*{message}"):
        flat(name, content)


@pytest.mark.parametrize("order", [1, -1])
def test_the_authors_sample_replaces_the_test_objects_of_their_other_file(tmp_path, order):
    whole = {
        "train": {"03001627": ["a"]},
        "val": {"03001627": ["b"]},
        "test": {"03001627": [*"cd"]},
    }
    files = {"split.json": json.dumps(whole), "sample.json": '{"test": {"03001627": ["c"]}}'}
    write(tmp_path, files | {f"meshes/03001627/{id}.obj": "" for id in "abcd"})
    corpus = scan(tmp_path / "meshes", split=[str(tmp_path / name) for name in files][::order])
    assert splits(corpus) == {"a": "train", "b": "val", "c": "test", "d": "unused"}


def test_every_file_that_looks_like_a_model_is_used_or_listed(tmp_path):
    used = ["mug/a.obj", "mug/b/b.glb", "mug/c.gltf", "mug/h/h.usda"]
    unused = ["top.obj", "mug/a.blend", "mug/b/b.fbx", "mug/d.dae", "mug/e/1.obj", "mug/e/2.obj"]
    unused += ["mug/f.zip", "mug/g/g.3ds", "mug/h/layer.usdc"]
    write(tmp_path, dict.fromkeys([*used, *unused, "mug/a.mtl", "mug/c.bin"], ""))
    corpus = scan(write(tmp_path, {"cup.zip": zipped({"a.obj": "", "b.max": ""})}))
    assert sorted(o.path for o in corpus.objects if o.path) == ["cup.zip/a.obj", *used]
    assert corpus.unused.keys() == {*unused, "cup.zip/b.max"}
    assert corpus.unused["mug/a.blend"] == "a.obj is used in its place"


@pytest.mark.parametrize("folder", ["", "hf-objaverse-v1", "hf-objaverse-v1/glbs"])
def test_objaverse(tmp_path, folder):
    top = write(
        tmp_path / "hf-objaverse-v1", {"glbs/000-000/a.glb": "", "glbs/000-159/007.glb": ""}
    )
    with pytest.raises(UserError, match=r"Objaverse's models without their classes"):
        scan(tmp_path / folder)
    write(top, {"lvis-annotations.json.gz": gzip.compress(LVIS)})
    assert paths(scan(tmp_path / folder)).keys() == LABELLED.keys()


@pytest.mark.parametrize("folder", ["", "3dmodels", "3dmodels/original"])
def test_abo(tmp_path, folder):
    write(tmp_path / "3dmodels/original", {"L/B01L.glb": "", "9/B079.glb": ""})
    with pytest.raises(UserError, match=r"Unpack abo-listings\.tar"):
        scan(tmp_path / folder)
    products = [
        {"3dmodel_id": "B01L", "product_type": [{"value": "SOFA"}]},
        {"item_id": "B000", "product_type": [{"value": "SHOES"}]},
        {"3dmodel_id": "B079", "product_type": "RUG"},
    ]
    lines = gzip.compress("\n".join(map(json.dumps, products)).encode())
    corpus = scan(write(tmp_path, {"listings/metadata/listings_a.json.gz": lines}) / folder)
    assert paths(corpus).keys() == {("SOFA", "B01L"), ("RUG", "B079")}
    assert corpus.is_aligned(load_settings({"meshes": tmp_path / folder}))


def test_toys4k_is_read_from_the_download_that_has_colours(tmp_path):
    def download(kind, file):
        name = f"toys4k_{kind}"
        return write(tmp_path, {f"{name}.zip": zipped({f"{name}/bus/bus_000/{file}": ""})})

    download("point_clouds", "pc10K.npz")
    for kind, file in (("obj_files", "mesh.obj"), ("blend_files", "bus_000.blend")):
        for root in (download(kind, file), tmp_path / f"toys4k_{kind}.zip"):
            (found,) = scan(root).objects
            assert (*found[:2], found.member.rpartition("/")[2]) == ("bus", "bus_000", file)


def tallest_axis(root, found):
    with opened(root / found.path, found) as (path, axes):
        return "xyz"[np.argmax(load_mesh(path, up=axes).extents)]


def test_gso_stands_upright_from_its_zips_and_folders(tmp_path):
    def model(metadata):
        return {"meshes/model.obj": box(1, 1, 3), "metadata.pbtxt": f'name: "x"\n{metadata}'}

    shoe = model('categories {\n  first: "Shoe"\n}\n')
    write(tmp_path / "Boot", shoe)
    write(tmp_path, {"Boot.zip": zipped(shoe), "Clog.zip": zipped(shoe)})
    corpus = scan(write(tmp_path, {"Thing.zip": zipped(model(""), "Thing/{}".format)}))
    assert paths(corpus) == {
        ("Shoe", "Boot"): "Boot/meshes/model.obj",
        ("Shoe", "Clog"): "Clog.zip/meshes/model.obj",
        ("uncategorised", "Thing"): "Thing.zip/Thing/meshes/model.obj",
    }
    assert not corpus.unused
    assert {tallest_axis(tmp_path, found) for found in corpus.objects} == {"y"}


@pytest.mark.parametrize(
    ("path", "up", "axis"),
    [
        ("ModelNet10/lamp/train/a.off", "auto", "y"),
        ("night_stand/test/night_stand_0001.off", "auto", "y"),
        ("lamp/train/lamp_0001.off", "y", "z"),
        ("lamp/train/a.off", "auto", "z"),
        ("lamp/train/a.off", "z", "y"),
    ],
)
def test_the_up_axis_follows_the_layout_unless_it_is_set(tmp_path, path, up, axis):
    rows = ["OFF", "8 6 0", *corners(1, 1, 3), *((4, *quad) for quad in QUADS)]
    text = "\n".join(row if isinstance(row, str) else " ".join(map(str, row)) for row in rows)
    (found,) = scan(write(tmp_path, {path: text}), corpus={"up": up}).objects
    assert tallest_axis(tmp_path, found) == axis
    other = "y" if found.axes == "z" else "z"
    assert scan(tmp_path, corpus={"up": other}).objects[0].geometry != found.geometry


def test_real_beds_lie_flat_with_their_headboards_up(real_data):
    root = real_data / "odd/modelnet"
    for found in scan(root).by_class["bed"]:
        with opened(root / found.path, found) as (path, axes):
            mesh = load_mesh(path, up=axes)
        assert np.argmin(mesh.extents) == 1
        highest = mesh.vertices[mesh.vertices[:, 1] > 0.95 * mesh.bounds[1, 1]]
        assert np.ptp(highest[:, 2]) < 0.2  # legs would stand at both ends


@pytest.mark.parametrize(
    ("folder", "given", "expected"),
    [
        ("03001627", None, True),
        ("mug", None, False),
        ("mug", True, True),
        ("03001627", False, False),
    ],
)
def test_alignment_is_known_or_declared(tmp_path, folder, given, expected):
    config = {"meshes": write(tmp_path, {f"{folder}/a.obj": ""}), "corpus": {"aligned": given}}
    assert scan(**config).is_aligned(load_settings(config)) == expected
