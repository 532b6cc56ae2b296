import math

import h5py
import numpy as np
import pytest
import torch

from pipeline.errors import UserError
from pipeline.store.atomic import writing
from pipeline.store.checkpoints import load_checkpoint
from pipeline.store.objects import DatasetIndex, Item, ObjectStore
from pipeline.store.shards import read_reasons, write_shard
from pipeline.store.tables import write_csv

SDF = np.random.default_rng(0).random(5000, dtype=np.float32)


def store_with_shard(root, memory=0):
    write_shard(root / "a.h5", ["x", "y", "z"], ["broken", {"sdf": SDF}, {"sdf": -SDF}], {})
    splits = {"a": {"x": "train", "y": "train", "z": "test"}}
    return ObjectStore(root, DatasetIndex({"sdf": {"a": ["a.h5"]}}, splits, "", 1), ["sdf"], memory)


@pytest.mark.parametrize("memory", [0, 1 << 20])
def test_a_shard_gives_back_its_arrays_and_reasons(tmp_path, memory):
    store = store_with_shard(tmp_path, memory)
    assert read_reasons(tmp_path / "a.h5") == {"x": "broken", "y": "", "z": ""}
    assert store.items("a", "train") == [Item("a", "y")]
    found = store.read("sdf", Item("a", "z"), "sdf", slice(2000, 2100))
    np.testing.assert_array_equal(found, -SDF[2000:2100])


def test_a_flipped_bit_is_named(tmp_path):
    store = store_with_shard(tmp_path)
    content = bytearray((tmp_path / "a.h5").read_bytes())
    content[content.index(SDF[:4].tobytes())] ^= 1
    (tmp_path / "a.h5").write_bytes(content)
    with pytest.raises(UserError, match=r"a\.h5 is damaged"):
        store.read("sdf", Item("a", "y"), "sdf")


def test_a_later_format_is_refused(tmp_path):
    store_with_shard(tmp_path)
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file.attrs["version"] = 99
    with pytest.raises(UserError, match="shard format 99"):
        read_reasons(tmp_path / "a.h5")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyError), writing(tmp_path / "a.txt") as scratch:
        scratch.write_text("half")
        raise KeyError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_checkpoint_may_hold_no_objects(tmp_path):
    torch.save({"format": "checkpoint", "version": 1, "network": tmp_path}, tmp_path / "a.pt")
    with pytest.raises(UserError, match="damaged"):
        load_checkpoint(tmp_path / "a.pt")


def test_text_stays_text_in_a_csv(tmp_path):
    write_csv(tmp_path / "a.csv", "abcde", [("=1+1", 'a,"b"', "007", -0.25, math.nan)])
    assert (tmp_path / "a.csv").read_text() == 'a,b,c,d,e\n\'=1+1,"a,""b""",007,-0.25,\n'
