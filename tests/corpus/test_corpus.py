import json
from collections import Counter

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pipeline.corpus.corpus import Corpus
from pipeline.corpus.opening import opened
from pipeline.corpus.sources import MeshFile, list_builtin
from pipeline.corpus.splits import read_split, split_by_id
from pipeline.corpus.taxonomy import NAMES, SHAPENET13, class_name
from pipeline.errors import UserError
from pipeline.formats.mesh import load_mesh
from pipeline.settings.load import load_settings
from tests.corpus.trees import list_meshes

HASH = "1a40eaf5919b1b3f3eaa2b95b99dae6"


def tree(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("v")
    return root


def corpus_of(sizes):
    return Corpus(
        [
            MeshFile(name, f"{name}{n}", "", "", "", "test" if n == 1 else "train")
            for name, size in sizes.items()
            for n in range(size)
        ]
    )


def test_shapenet_is_found_inside_its_own_folder_among_litter(tmp_path):
    tree(
        tmp_path,
        "ShapeNetCore.v2/03001627/a/models/model_normalized.obj",
        "ShapeNetCore.v2/03001627/b/model.obj",
        "ShapeNetCore.v2/03001627/c/models/model_normalized.mtl",
        "ShapeNetCore.v2/03001627/.DS_Store",
        "__MACOSX/ShapeNetCore.v2/03001627/._a",
    )
    assert [(o.class_name, o.id, o.path, o.problem) for o in list_meshes(tmp_path)] == [
        ("chair", "a", "ShapeNetCore.v2/03001627/a/models/model_normalized.obj", ""),
        ("chair", "b", "ShapeNetCore.v2/03001627/b/model.obj", ""),
        ("chair", "c", "", "its folder holds no mesh files, not one"),
    ]


def test_class_folders_of_loose_meshes(tmp_path):
    tree(tmp_path, "é $x/a.OBJ", "é $x/a.mtl", "é $x/maps/t.png", "é $x/b.stl", "é $x/b.ply")
    tree(tmp_path, "bed/train/0.off", "bed/test/0.off", "bed/test/1.off")
    assert sorted((o.class_name, o.id, o.split) for o in list_meshes(tmp_path)) == [
        ("bed", "1", "test"),
        ("bed", "test-0", "test"),
        ("bed", "train-0", "train"),
        ("é $x", "a", ""),
        ("é $x", "b.ply", ""),
        ("é $x", "b.stl", ""),
    ]


def test_a_folder_without_classes_is_refused(tmp_path):
    with pytest.raises(UserError, match="holds no class folder with meshes"):
        list_meshes(tree(tmp_path, "a.obj"))


def test_synsets_survive_yaml_and_spreadsheets():
    keys = ["03001627", "3001627", 3001627, yaml.safe_load("03001627"), "chair"]
    assert {class_name(key) for key in keys} == {"chair"}


def test_ids_split_70_10_20():
    counts = Counter(split_by_id(f"{n:032x}") for n in range(20_000))
    shares = [counts[split] / 20_000 for split in ("train", "val", "test")]
    assert shares == pytest.approx([0.7, 0.1, 0.2], abs=0.01)
    builtin = Counter(split_by_id(found.id) for found in list_builtin(2, 20))
    assert builtin == {"train": 28, "val": 4, "test": 8}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "all.csv",
            "id,synsetId,subSynsetId,modelId,split\n1,03001627,0,a,train\n2,03001627,0,b,test",
        ),
        (
            "saved.csv",
            "\ufeffsynsetId,modelId,Split\r\n3001627, a ,Train\r\n,,\r\n3001627,b,test\r\n",
        ),
        ("titled.csv", "My split\n\nClass;ID;Split\nchair;a;train\nchair;b;test\n"),
        ("tabs.tsv", "Synset Id\tmodel_id\tsplit\n03001627\ta\ttrain\n03001627\tb\ttest\n"),
        ("authors.json", json.dumps({"train": {"03001627": ["a"]}, "test": {"03001627": ["b"]}})),
        ("13.json", json.dumps([{"taxonomy_id": "03001627", "train": ["a"], "test": ["b"]}])),
    ],
)
def test_split_files(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_split([tmp_path / name]) == [
        ("chair", "a", "", "train"),
        ("chair", "b", "", "test"),
    ]


def test_a_split_folder_with_a_twin_an_omission_and_an_unlisted_class(tmp_path):
    meshes = tree(
        tmp_path / "m", f"chair/{HASH}.obj", "chair/x.obj", f"sofa/{HASH}.obj", "mug/y.obj"
    )
    lists = tree(tmp_path / "lists", "03001627_train.lst", "04256520/test.lst")
    for file in lists.rglob("*.lst"):
        file.write_text(f"{HASH}\r\ngone\r\n")
    corpus = Corpus.scan(load_settings({"meshes": meshes, "split": lists}))
    assert {(o.class_name, o.id): o.split for o in corpus.objects} == {
        ("chair", HASH): "test",
        ("sofa", HASH): "test",
        ("chair", "x"): "unused",
        ("mug", "y"): split_by_id("y"),
    }


def test_the_published_splits(real_data):
    assert len({row.id for row in read_split([real_data / "splits/all.csv"])}) > 51_000
    for name in ("shapenet13.json", "lists"):
        rows = read_split([real_data / "splits" / name])
        assert {row.class_name for row in rows} == set(SHAPENET13)


@pytest.mark.parametrize(("count", "core"), [(2, 0), (4, 2), (13, 9), (16, 12), (30, 13)])
def test_the_largest_classes_are_the_core(count, core):
    corpus = corpus_of({f"c{n:02}": 99 - n for n in range(count)} | {"lonely": 1})
    assert corpus.classes == [f"c{n:02}" for n in range(count)]
    assert (corpus.core, corpus.held_out) == (corpus.classes[:core], corpus.classes[core:])


def test_shapenet13_is_the_core_of_shapenet():
    assert corpus_of(dict.fromkeys(NAMES.values(), 5) | {"bus": 50}).core == sorted(SHAPENET13)


@given(st.integers(1, 200), st.integers(1, 32))
def test_one_more_object_changes_one_shard(count, size):
    before, after = (
        {tuple(shard) for shard in corpus_of({"a": n}).shards("a", size)}
        for n in (count, count + 1)
    )
    assert sum(map(len, after)) == count + 1
    assert max(map(len, after)) <= size
    assert len(before - after) <= 1


def test_v1_is_turned_to_face_as_v2_does(tmp_path):
    def arrow(tip, side):
        return f"v {tip}\nv 0 1 0\nv {side}\nf 1 2 3\n"

    v1, v2, own = "03001627/a/model.obj", "03001627/b/models/model_normalized.obj", "x/c/model.obj"
    tree(tmp_path, v1, v2, own)
    (tmp_path / v1).write_text(arrow("4 0 0", "0 0 2"))  # facing +x, its right hand is at +z
    (tmp_path / v2).write_text(arrow("0 0 -4", "2 0 0"))
    (tmp_path / own).write_text(arrow("0 0 -4", "2 0 0"))
    for found in list_meshes(tmp_path):
        with opened(tmp_path / found.path, found) as (path, axes):
            corners = load_mesh(path, up=axes, normalise=False).vertices
        assert corners.tolist() == [[0, 0, -4], [0, 1, 0], [2, 0, 0]]


def test_real_v1_and_v2_chairs_and_airplanes_are_highest_at_the_back(real_data):
    for root in (real_data / "odd/ShapeNetCore.v1", real_data / "ShapeNetCore.v2"):
        objects = {found.class_name: found for found in list_meshes(root)}
        for found in (objects["airplane"], objects["chair"]):
            with opened(root / found.path, found) as (path, axes):
                vertices = load_mesh(path, up=axes).vertices
            assert vertices[vertices[:, 1].argmax(), 2] > 0.15
