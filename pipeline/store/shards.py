"""One stage's arrays for some objects of one class. docs/formats.md gives the layout."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np

from pipeline.store import formats

POINTS_PER_CHUNK = 2048


def write_shard(
    path: Path,
    ids: Sequence[str],
    results: Iterable[Mapping[str, np.ndarray] | str],
    attributes: Mapping[str, object],
) -> None:
    """Store each object's arrays, or its reason for having none, holding one object at a time."""
    with formats.create(path, "shard") as file:
        file.attrs.update(attributes)
        reasons = []
        for row, result in enumerate(results):
            reasons.append(result if isinstance(result, str) else "")
            for name, array in () if isinstance(result, str) else result.items():
                if name not in file:
                    _add(file, name, len(ids), array)
                file[name][row] = array
        file.create_dataset("id", data=list(ids), dtype=h5py.string_dtype())
        file.create_dataset("reason", data=reasons, dtype=h5py.string_dtype())


def read_reasons(path: Path) -> dict[str, str]:
    """Why each object of a shard was skipped, or "" if it was not, in the order of the rows."""
    with formats.read(path, "shard") as file:
        return dict(zip(file["id"].asstr()[:], file["reason"].asstr()[:], strict=True))


def _add(file: h5py.File, name: str, rows: int, array: np.ndarray) -> None:
    """Chunks are what one training sample reads: a view, or a run of points."""
    is_picture = array.ndim >= 3 and name not in ("poses",)
    leading = 1 if is_picture else min(len(array), POINTS_PER_CHUNK)
    file.create_dataset(
        name,
        (rows, *array.shape),
        array.dtype,
        chunks=(1, leading, *array.shape[1:]),
        **(formats.COMPRESSED if is_picture else {"fletcher32": True}),
    )
