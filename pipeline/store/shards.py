"""One stage's arrays for some objects of one class. docs/formats.md gives the layout."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np

from pipeline.store import formats

POINTS_PER_CHUNK = 2048
QUICK_TO_READ = {**hdf5plugin.Blosc(cname="lz4hc", clevel=3), "fletcher32": True}
"""Depth and normals are read three times as fast as with Zstandard, and take a tenth more room."""
TEXTS = ("id", "reason", "stamp")
Place = tuple[Path, int]
"""A shard and a row of it."""


def write_shard(
    path: Path,
    ids: Sequence[str],
    results: Iterable[Mapping[str, np.ndarray] | str],
    attributes: Mapping[str, object],
    stamps: Sequence[str] = (),
) -> None:
    """Store each object's arrays, or its reason for having none, holding one object at a time.

    `stamps` say what each row was made from, so that a later shard can take it over.
    """
    with formats.create(path, "shard") as file:
        file.attrs.update(attributes)
        reasons = []
        for row, result in enumerate(results):
            reasons.append(result if isinstance(result, str) else "")
            for name, array in () if isinstance(result, str) else result.items():
                if name not in file:
                    _add(file, name, len(ids), array)
                file[name][row] = array
        for name, cells in zip(TEXTS, (ids, reasons, stamps or [""] * len(ids)), strict=True):
            formats.add_text(file, name, [cell.encode(errors="backslashreplace") for cell in cells])


def read_reasons(path: Path) -> dict[str, str]:
    """Why each object of a shard was skipped, or "" if it was not, in the order of the rows."""
    with formats.reading(path, "shard") as file:
        return dict(zip(file["id"].asstr()[:], file["reason"].asstr()[:], strict=True))


def read_stamps(path: Path) -> list[str]:
    """What each row was made from. Release 0.1.0 did not say."""
    with formats.reading(path, "shard") as file:
        return list(file["stamp"].asstr()[:]) if "stamp" in file else []


def read_row(path: Path, row: int) -> dict[str, np.ndarray] | str:
    """An object's arrays, or its reason for having none."""
    with formats.reading(path, "shard") as file:
        reason = file["reason"].asstr()[row]
        return reason or {name: file[name][row] for name in file if name not in TEXTS}


def _add(file: h5py.File, name: str, rows: int, array: np.ndarray) -> None:
    """Chunks are what one training sample reads: a view, or a run of points."""
    is_picture = array.ndim >= 3 and name not in ("poses",)
    leading = 1 if is_picture else min(len(array), POINTS_PER_CHUNK)
    compressed = QUICK_TO_READ if array.dtype.kind == "f" else formats.COMPRESSED
    file.create_dataset(
        name,
        (rows, *array.shape),
        array.dtype,
        chunks=(1, leading, *array.shape[1:]),
        **(compressed if is_picture else {"fletcher32": True}),
    )
