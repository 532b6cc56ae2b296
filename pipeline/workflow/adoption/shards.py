"""Rows of old shards. Their stamps show only a file's size and date, so each is checked against
the mesh as it is read today."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pipeline import stages
from pipeline.errors import UserError
from pipeline.settings.schema import Settings
from pipeline.settings.stages import SdfSettings, ViewSettings
from pipeline.store.shards import Place, read_reasons, read_row, read_stamps
from pipeline.workflow.adoption.names import stage_folders

CHECKED_RENDERS = 3


class ReleasedShards:
    """The old shards of one class and stage, the latest first."""

    def __init__(self, settings: Settings, stage: str, home: Path) -> None:
        self.stage, pattern = stage, f"{home.name.rpartition('-')[0]}-*.h5"
        folders = (home.parents[1] / name for name in stage_folders(settings, stage))
        shards = [shard for folder in folders for shard in folder.glob(pattern)]
        self._is_builtin = not settings.meshes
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

    def spot_check(
        self, id: str, call: Callable[..., Any], *options: Any
    ) -> tuple[Place, str] | None:
        """An old row that is seen to be right without building it, and the stage's note on it."""
        places = list(self._places[id].values())
        if not places or self.stage == "sketch":  # which cost too little to be worth it
            return None
        checked = (places, self._is_builtin) if self.stage == "rgb" else (places,)
        return call(f"{__name__}:check_{self.stage}", *checked, *options)

    def twin_of(self, id: str, arrays: stages.Arrays) -> Place | None:
        """An old row that holds what has just been built, so that old runs on it are right."""
        return _first(self._places[id].values(), partial(_starts_with, arrays))

    def shard_with(self, rows: Mapping[str, Place | None]) -> Path | None:
        """The old shard that holds just these rows, and skipped the objects that have none."""
        stamps = {
            id: place and self._stamps.get(place[0], {}).get(id) for id, place in rows.items()
        }
        wanted = [(id, stamps[id] if rows[id] else "") for id in rows]
        return next((s for s, own in self._stamps.items() if list(own.items()) == wanted), None)


def check_rgb(
    path: Path,
    name: stages.Name,
    up: str,
    places: list[Place],
    is_builtin: bool,
    views: ViewSettings,
    *cycles: Any,
) -> tuple[Place, str] | None:
    """Render the first few views again. They cannot vouch for materials, which were misread."""
    from pipeline.formats.companions import files_read

    if not is_builtin and (path.suffix.lower() == ".glb" or files_read(path).appearance):
        return None
    first = views.but(count=min(views.count, CHECKED_RENDERS))
    today = stages.rgb_views(path, name, up, first, *cycles)
    note = today.pop("note", "")
    place = _first(places, partial(_starts_with, today))
    return place and (place, note)


def check_sdf(
    path: Path, name: stages.Name, up: str, places: list[Place], sdf: SdfSettings
) -> tuple[Place, str] | None:
    """Measure the distances at the old points. New samples may be another random draw."""
    from pipeline.formats.mesh import load_mesh
    from pipeline.geometry.sdf import signed_distance

    if sdf.shortfall != "outside":  # the same distances, but in other shares
        return None
    mesh = load_mesh(path, up=up)

    def fits(old: stages.Arrays) -> bool:
        today = signed_distance(mesh, old["points"], backend=sdf.backend, resolution=sdf.resolution)
        return _alike(old["sdf"], today)

    place = _first(places, fits)
    return place and (place, "")


def _first(places: Iterable[Place], fits: Callable[[stages.Arrays], bool]) -> Place | None:
    for place in places:
        with suppress(UserError):  # a damaged row
            if isinstance(old := read_row(*place), dict) and fits(old):
                return place
    return None


def _starts_with(today: stages.Arrays, old: stages.Arrays) -> bool:
    return all(_alike(old[key][: len(new)], new) for key, new in today.items())


def _alike(old: np.ndarray, new: np.ndarray) -> bool:
    """To within rounding, and the noise of another Cycles, in all but a few pixels of edges."""
    gaps, shown = np.abs(old.astype("f4") - new), max(int(np.count_nonzero(new)), 1)
    if new.dtype == np.uint8:
        return gaps.sum() / shown < 0.5 and (gaps > 12).sum() <= 6 + 2e-3 * shown
    return (gaps > (2e-3 if new.dtype == np.float16 else 1e-4)).sum() / shown < 1e-3
