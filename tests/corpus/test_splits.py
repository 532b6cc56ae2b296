"""Published splits against what is on disk."""

import pytest

from pipeline.corpus.assignment import assign_splits
from pipeline.corpus.sources import MeshFile
from pipeline.corpus.splits import read_split, split_by_id
from pipeline.corpus.taxonomy import class_name
from pipeline.errors import UserError

HASH = "1a40eaf5919b1b3f3eaa2b95b99dae6"


@pytest.fixture
def assign(tmp_path):
    """The splits of objects given as `folder/id`, under the rows of a split file."""

    def assign(paths, *rows):
        (tmp_path / "split.csv").write_text("\n".join(["class,id,split", *rows]), "utf-8")
        names = [path.split("/") for path in paths.split()]
        objects = [MeshFile(class_name(a), b, f"{a}/{b}.obj", "", "") for a, b in names]
        return [
            found.split for found in assign_splits(objects, read_split([tmp_path / "split.csv"]))
        ]

    return assign


@pytest.mark.parametrize("id", [HASH, "short"])
@pytest.mark.parametrize("split", ["train", "test"])
def test_a_model_under_two_synsets_has_one_split(assign, id, split):
    twins, chair = f"03001627/{id} 04256520/{id}", f"03001627,{id},{split}"
    assert assign(twins, chair) == [split, split]
    assert assign(twins, chair, "04256520,other,train") == [split, split]
    assert assign(twins, chair, f"04256520,{id},val") == ["val" if split == "train" else split] * 2


def test_split_folders_do_not_part_twins():
    twins = [MeshFile("a", HASH, "", "", "", "train"), MeshFile("b", HASH, "", "", "", "test")]
    assert [found.split for found in assign_splits(twins, [])] == ["test", "test"]


def test_numbered_objects_of_other_corpora_are_not_twins(assign):
    assert assign("chair/1 sofa/1", "chair,1,train", "sofa,1,test") == ["train", "test"]


def test_what_is_missing_on_either_side_is_counted(assign, caplog):
    rows = ["a,1,train", "a,gone,test", "b,1,test", "b,2,test"]
    assert assign("a/1 a/2 a/3 c/1", *rows) == ["train", "unused", "unused", split_by_id("1")]
    assert caplog.messages == [
        "split: 3 listed objects are not on disk; 2 objects on disk are not listed, and no run "
        "uses them; 1 objects on disk are in classes that it omits, and are split without it"
    ]


def test_names_that_became_numbers_are_still_found(assign, caplog):
    rows = ["3001627,7,train", "3001627.0,8.0,test", "1,0,val", "1,1e5,test"]
    splits = assign("03001627/007 03001627/8 01/000 01/1e5", *rows)
    assert splits == ["train", "test", "val", "test"]
    assert not caplog.messages


def test_letter_case_and_the_spelling_of_accents_do_not_hide_a_class(assign):
    assert assign("cafe\u0301/a cafe\u0301/b", "Caf\xe9,a,val") == ["val", "unused"]


def test_a_short_row_is_shown(assign):
    with pytest.raises(UserError, match="a row without a class or an id: Total,,"):
        assign("a/x", "a,x,train", "Total")


@pytest.mark.parametrize("id", ["7", "1.23457E+17", "1.00E+05"])
def test_a_number_that_names_no_one_object_is_refused(assign, id):
    with pytest.raises(UserError, match=r"'a,.*does not name one object"):
        assign("a/x a/07 a/007 a/123456789012345678 a/1e5", "a,x,train", f"a,{id},test")


@pytest.mark.parametrize(
    ("size", "counts"), [(1, (1, 0, 0)), (2, (1, 0, 1)), (3, (1, 1, 1)), (20, (14, 2, 4))]
)
def test_a_stratified_split_gives_a_small_class_its_shares(size, counts):
    objects = [MeshFile(name, f"{name}{n}", "") for name in ("cup", "hat") for n in range(size)]
    found = assign_splits(objects, [], stratified=True)
    for name in ("cup", "hat"):
        splits = [o.split for o in found if o.class_name == name]
        assert tuple(map(splits.count, ("train", "val", "test"))) == counts
    assert assign_splits(objects[::-1], [], stratified=True) == found[::-1]
