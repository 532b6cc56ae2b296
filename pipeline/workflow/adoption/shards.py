"""Rows of old shards. Their stamps show only a file's size and date, so each is checked against
the mesh as it is read today."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from pipeline import stages
from pipeline.errors import UserError
from pipeline.settings.schema import Settings
from pipeline.store.shards import Place, read_reasons, read_row, read_stamps
from pipeline.workflow.adoption.names import stage_folders

CHECKED_RENDERS = 3
"""Of an object's RGB views. Sketches cost so little that all are checked."""


class ReleasedShards:
    """The old shards of one class and stage, the latest first."""

    def __init__(self, settings: Settings, stage: str, home: Path) -> None:
        self.stage, pattern = stage, f"{home.name.rpartition('-')[0]}-*.h5"
        folders = (home.parents[1] / name for name in stage_folders(settings, stage))
        shards = [shard for folder in folders for shard in folder.glob(pattern)]
        self._stamps: dict[Path, dict[str, str]] = {}
        self._places: dict[str, dict[str, Place]] = defaultdict(dict)
        for shard in sorted(shards, key=lambda shard: -shard.stat().st_mtime):
            with suppress(UserError):
                # Those of 0.1.0, which lit hollows wrongly, have no stamps and so no rows here.
                rows = list(zip(read_reasons(shard).items(), read_stamps(shard), strict=False))
                self._stamps[shard] = {id: "" if why else stamp for (id, why), stamp in rows}
                for number, ((id, why), stamp) in enumerate(rows):
                    if stamp and not why:
                        self._places[id].setdefault(stamp, (shard, number))

    def row_of(self, id: str, call: Callable[..., Any], *options: Any) -> tuple[Place, str] | None:
        """An old row that is right for this object, and the stage's note on it."""
        if not (places := list(self._places[id].values())):
            return None
        return call(f"{__name__}:first_right", self.stage, places, *options)

    def shard_with(self, rows: Mapping[str, Place | None]) -> Path | None:
        """The old shard that holds just these rows, and skipped the objects that have none."""
        stamps = {
            id: place and self._stamps.get(place[0], {}).get(id) for id, place in rows.items()
        }
        wanted = [(id, stamps[id] if rows[id] else "") for id in rows]
        return next((s for s, own in self._stamps.items() if list(own.items()) == wanted), None)


def first_right(
    path: Path, name: stages.Name, up: str, stage: str, places: list[Place], *options: Any
) -> tuple[Place, str] | None:
    """For a Worker, with the arguments of the stage's own function."""
    if stage == "sdf":
        fits, note = _distances_of(path, up), ""
    else:
        views, *cycles = options
        render = stages.rgb_views if cycles else stages.sketch_views
        count = min(views.count, CHECKED_RENDERS) if cycles else views.count
        today = render(path, name, up, views.but(count=count), *cycles)  # type: ignore[operator]
        note = today.pop("note", "")

        def fits(old: stages.Arrays) -> bool:
            return all(_alike(old[key][:count], new) for key, new in today.items())

    for place in places:
        with suppress(UserError):  # a damaged row
            if isinstance(old := read_row(*place), dict) and fits(old):
                return place, note
    return None


def _alike(old: np.ndarray, new: np.ndarray) -> bool:
    """To within rounding, and the noise of another Cycles, in all but a few pixels of edges."""
    gaps, shown = np.abs(old.astype("f4") - new), max(np.count_nonzero(new), 1)
    if new.dtype == np.uint8:
        return gaps.sum() / shown < 0.5 and (gaps > 12).sum() / shown < 1e-3
    return (gaps > (2e-3 if new.dtype == np.float16 else 1e-4)).sum() / shown < 1e-3


def _distances_of(path: Path, up: str) -> Callable[[stages.Arrays], bool]:
    """Clear of the gaps that the flood closes, the SDF outside is the distance to the faces."""
    import igl

    from pipeline.formats.mesh import load_mesh

    mesh = load_mesh(path, up=up)

    def fits(old: stages.Arrays) -> bool:
        outside = old["sdf"] > 0.02
        points = old["points"][outside].astype("f8")
        squared = igl.point_mesh_squared_distance(points, mesh.vertices, mesh.faces)[0]
        return bool(
            outside.any() and np.mean(abs(squared**0.5 - old["sdf"][outside]) > 1e-4) < 1e-3
        )

    return fits
