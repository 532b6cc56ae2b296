"""Which objects are trained on, tuned on and tested on."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.corpus.tables import SPLITS as SPLITS
from pipeline.corpus.tables import Row, read_table
from pipeline.errors import UserError
from pipeline.seeding import stable_seed

UNUSED = "unused"
"""The split of an object that a split file omits, although it lists the object's class."""


def split_by_id(id: str) -> str:
    """70/10/20 by the id alone, so a model that ShapeNet files twice has one split."""
    tenth = stable_seed("split", id) % 10
    return "train" if tenth < 7 else "val" if tenth == 7 else "test"


def split_in_proportion(ids: Sequence[str]) -> dict[str, str]:
    """70/10/20 of one class, as near to `split_by_id` as those shares allow."""
    ranked = sorted(ids, key=lambda id: divmod(stable_seed("split", id), 10)[::-1], reverse=True)
    test = max(round(0.2 * len(ids)), len(ids) > 1)
    val = max(round(0.1 * len(ids)), len(ids) > 2)
    splits = ["test"] * test + ["val"] * val + ["train"] * (len(ids) - test - val)
    return dict(zip(ranked, splits, strict=True))


def most_guarded(*splits: str) -> str:
    """Where lists disagree about an object, it is kept out of training."""
    return max(splits, key=("", *SPLITS).index)


def read_split(paths: Sequence[Path]) -> list[Row]:
    """The rows of the files that `split` names.

    A file of test objects alone takes the place of the others' test objects: the paper's authors
    publish one file to train from, and another with the sample that they test on.
    """
    rows: list[Row] = []
    sample: list[Row] = []
    for path in paths:
        table = read_table("split", path)
        if blank := next((row for row in table if not row.split), None):
            raise UserError(
                f"split: {path} gives '{blank.id or blank.path}' no split. "
                "A table of classes alone goes in `labels`"
            )
        (sample if all(row.split == "test" for row in table) else rows).extend(table)
    return [row for row in rows if not (sample and row.split == "test")] + sample
