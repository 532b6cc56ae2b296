"""Scores per item and exposure, with the meshes of a few showcase objects."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from pipeline.store import formats
from pipeline.store.objects import Item

MeshArrays = tuple[np.ndarray, np.ndarray]
"""Vertices (V, 3) and faces (F, 3). A predicted point cloud has no faces."""


@dataclass
class Scores:
    """What one checkpoint scored. NaN marks an item that was not scored."""

    exposure: int
    values: dict[str, np.ndarray]
    """One value per item, by metric."""
    showcase: dict[int, MeshArrays] = field(default_factory=dict)
    """By the item's row."""
    blind: dict[str, np.ndarray] = field(default_factory=dict)
    """Like `values`, had the network been shown another item's input. Only for some items."""


def write_scores(path: Path, items: list[Item], results: Iterable[Scores], protocol: str) -> None:
    with formats.create(path, "scores") as file:
        file.attrs["protocol"] = protocol
        for column, name in enumerate(("class", "id")):
            cells = [item[column].encode(errors="backslashreplace") for item in items]
            formats.add_text(file, name, cells)
        exposures = file.create_group("exposures")
        for scores in results:
            group = exposures.create_group(str(scores.exposure))
            for metric, values in scores.values.items():
                group.create_dataset(metric, data=values, dtype="f4", compression="gzip")
            for metric, values in scores.blind.items():
                name = f"blind/{scores.exposure}/{metric}"
                file.create_dataset(name, data=values, dtype="f4", compression="gzip")
            for row, (vertices, faces) in scores.showcase.items():
                mesh = file.create_group(f"showcase/{scores.exposure}/{row}")
                mesh.create_dataset("vertices", data=vertices, dtype="f4", compression="gzip")
                mesh.create_dataset(
                    "faces", data=faces, dtype="i4", compression="gzip", shuffle=True
                )


def read_scores(path: Path, *, showcase: bool = False) -> tuple[list[Item], list[Scores]]:
    """The scored items, and each exposure's scores in order."""
    with formats.reading(path, "scores") as file:
        exposures = sorted(map(int, file["exposures"]))
        return _items(file), [_scores(file, exposure, showcase) for exposure in exposures]


def read_showcase(path: Path, exposure: int, metric: str) -> dict[Item, tuple[MeshArrays, float]]:
    """The showcase objects' meshes at one exposure, each with its score."""
    with formats.reading(path, "scores") as file:
        items, scores = _items(file), _scores(file, exposure, showcase=True)
    shown = scores.showcase.items()
    return {items[row]: (mesh, float(scores.values[metric][row])) for row, mesh in shown}


def _items(file: h5py.File) -> list[Item]:
    return list(map(Item, file["class"].asstr()[:], file["id"].asstr()[:]))


def _scores(file: h5py.File, exposure: int, showcase: bool) -> Scores:
    """By name throughout: h5py's `get` and `items` take a damaged member for an absent one."""
    metrics, scaling = file[f"exposures/{exposure}"], _stored_scaling(file)
    scores = Scores(exposure, {_renamed(name, scaling): metrics[name][:] for name in metrics})
    shown, blind = f"showcase/{exposure}", f"blind/{exposure}"
    if blind in file:
        scores.blind = {metric: file[blind][metric][:] for metric in file[blind]}
    for row in file[shown] if showcase and shown in file else ():
        mesh = file[shown][row]
        scores.showcase[int(row)] = mesh["vertices"][:], mesh["faces"][:]
    return scores


def current_names(results: Path, run: str, metrics: Iterable[str]) -> dict[str, str]:
    """Today's name for each of a run's metrics in a folder's scores.csv, whoever wrote that."""
    names = {name: name for name in metrics}
    if "fscore@1" not in names or "published_fscore@1" in names:
        return names
    scaling = "own"  # the default of 0.2.0
    files = results.glob(f"cache/runs/{run}-seed*/scores-*/*.h5")
    for path in sorted(files, key=lambda path: path.stat().st_mtime):
        with formats.reading(path, "scores") as file:
            scaling = _stored_scaling(file) or scaling
    return {name: _renamed(name, scaling) for name in names}


def _stored_scaling(file: h5py.File) -> str | None:
    """Up to 0.2.0, a file held the scores of one protocol, which `scoring.scaling` chose."""
    return json.loads(file.attrs["protocol"] or "{}").get("scaling")


def _renamed(metric: str, scaling: str | None) -> str:
    was_scaled = metric.startswith("fscore@") or metric in ("chamfer", "normal_consistency")
    return f"published_{metric}" if was_scaled and scaling == "own" else metric
