"""A damaged file is named, or reads as it was written. So does one of the first release."""

import h5py
import numpy as np
import pytest
import torch

from pipeline.errors import UserError
from pipeline.store.analyses import read_analysis, write_analysis
from pipeline.store.checkpoints import load_checkpoint, save_checkpoint
from pipeline.store.objects import Item
from pipeline.store.scores import Scores, read_scores, write_scores
from pipeline.store.shards import read_reasons, read_row, read_stamps, write_shard

VALUES = np.random.default_rng(0).random((2, 8, 8), dtype=np.float32)


def shard(path):
    write_shard(path, ["x", "é"], ["broken", {"depth": VALUES, "sdf": VALUES[0, 0]}], {})
    return lambda: (read_reasons(path), read_row(path, 1))


def scores(path):
    mesh = VALUES[0, :, :3], np.array([[0, 1, 2]])
    write_scores(path, [Item("a", "x")], [Scores(1, {"iou": VALUES[0, 0, :1]}, {0: mesh})], "")

    def read():
        items, results = read_scores(path, showcase=True)
        return items, [vars(result) for result in results]

    return read


def checkpoint(path):
    save_checkpoint(path, {"exposure": 3, "network": torch.from_numpy(VALUES)})
    return lambda: {key: np.asarray(value) for key, value in load_checkpoint(path).items()}


@pytest.mark.parametrize("write", [shard, scores, checkpoint])
def test_no_flipped_bit_or_lost_end_goes_unnoticed(tmp_path, write):
    path, rng = tmp_path / "file", np.random.default_rng(0)
    read = write(path)
    truth, whole, named = read(), path.read_bytes(), 0
    for place in rng.choice(np.flatnonzero(list(whole)), 150):
        flipped = bytes([whole[place] ^ 1 << rng.integers(8)])
        for content in (whole[:place] + flipped + whole[place + 1 :], whole[:place]):
            path.write_bytes(content)
            try:
                np.testing.assert_equal(read(), truth)
            except UserError as error:
                assert str(path) in str(error)
                named += 1
    assert named > 200


def test_a_shard_without_stamps_and_with_text_of_any_length(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.attrs.update(format="shard", version=1)
        file["depth"] = VALUES
        file.create_dataset("id", data=["x", "é"], dtype=h5py.string_dtype())
        file.create_dataset("reason", data=["broken", ""], dtype=h5py.string_dtype())
    assert read_reasons(tmp_path / "a.h5") == {"x": "broken", "é": ""}
    assert read_stamps(tmp_path / "a.h5") == []
    np.testing.assert_equal(read_row(tmp_path / "a.h5", 1), {"depth": VALUES[1]})


def test_no_flipped_bit_of_an_analysis_changes_its_numbers(tmp_path):
    path, result = tmp_path / "probe.json", {"shape": 0.55, "cka": [0.25, 1e-05]}
    write_analysis(path, result)
    whole = path.read_bytes()
    assert read_analysis(path) == result
    for place in range(8 * len(whole)):
        content = bytearray(whole)
        content[place // 8] ^= 1 << place % 8
        path.write_bytes(content)
        try:
            assert read_analysis(path) == result
        except UserError as error:
            assert "probe.json is damaged" in str(error)
