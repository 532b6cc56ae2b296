"""Each object's arrays for one stage: taken from where they lie already, or else built."""

import json
import logging
import os
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.corpus.contents import is_unchanged
from pipeline.corpus.opening import opened
from pipeline.corpus.sources import MeshFile
from pipeline.errors import MeshError, TransientError, UserError, changed_meanwhile
from pipeline.store.atomic import write_text
from pipeline.store.lease import CONTROLLER
from pipeline.store.outcomes import read_outcome
from pipeline.store.shards import Place, read_reasons, read_row, write_shard
from pipeline.store.timings import HEAD_START
from pipeline.worker import Worker
from pipeline.workflow.adoption.shards import ReleasedShards
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)
FUNCTIONS = {"sketch": "sketch_views", "rgb": "rgb_views", "sdf": "sdf_samples"}
OBJECTS_PER_CHILD = 128
"""Blender leaks, so its process is replaced after this many."""


class Row(NamedTuple):
    """Where an object's arrays lie, or why it has none."""

    place: Place | None
    reason: str = ""
    note: str = ""
    is_unfinished: bool = False


class Rows(AbstractContextManager["Rows"]):
    """For the shard at `home`. What is built waits in `folder`, where a later attempt finds it."""

    def __init__(self, plan: Plan, stage: str, home: Path, folder: Path, threads: int) -> None:
        self.plan, self.stage, self.folder = plan, stage, folder
        settings = plan.study.settings
        cycles = settings.rgb, settings.compute.device, threads
        options: dict[str, tuple[Any, ...]] = {
            "sketch": (settings.views,),
            "rgb": (settings.views, *cycles),
            "sdf": (settings.sdf,),
        }
        self.options = options[stage]
        warm_up = ("pipeline.stages:warm_up", *cycles) if stage == "rgb" else ()
        self.worker = Worker(settings.corpus.time_limit, OBJECTS_PER_CHILD, warm_up)
        self.earlier = _earlier_rows(home)
        self.released = ReleasedShards(settings, stage, home)

    def __exit__(self, *exception: object) -> None:
        self.worker.close()

    def row(self, found: MeshFile, attempt: int = 1) -> Row:
        if found.problem:
            return Row(None, found.problem)
        stamp = self.plan.datasets.object_stamp(self.stage, found)
        built = self.folder / f"{stamp}.json"
        # A job that has queued again does not repeat its failures, or it might never get past them.
        failed = self.folder / f"{stamp}-{os.getenv(CONTROLLER, os.getpid())}-{attempt}.failed"
        for row in (self.earlier.get(stamp), _saved(built), _saved(failed)):
            if row and _is_whole(row):
                HEAD_START.set()
                return row
        row = self.make(found, built.with_suffix(".h5"))
        meshes = self.plan.study.settings.meshes
        if meshes and not is_unchanged(meshes, found, with_looks=self.stage == "rgb"):
            raise changed_meanwhile(self.plan.mesh_path(found))
        write_text(built if row.place else failed, json.dumps(row, default=str))
        return row

    def make(self, found: MeshFile, file: Path) -> Row:
        stage = f"pipeline.stages:{FUNCTIONS[self.stage]}"
        try:
            with opened(self.plan.mesh_path(found), found) as (path, axes):
                call = partial(self._call, path, found[:2], axes)
                if adopted := self.released.spot_check(found.id, call, *self.options):
                    HEAD_START.set()
                    return Row(adopted[0], note=adopted[1])
                arrays = call(stage, *self.options)
        except MeshError as error:
            return Row(None, str(error), is_unfinished=isinstance(error, TransientError))
        note = arrays.pop("note", "")
        if twin := self.released.twin_of(found.id, arrays):
            return Row(twin, note=note)
        write_shard(file, [found.id], [arrays], {})
        return Row((file, 0), note=note)

    def forget_failures(self) -> None:
        for file in self.folder.glob("*.failed"):
            file.unlink()

    def _call(self, path: Path, name: object, axes: str, target: str, *options: object) -> Any:
        return self.worker.call(target, path, name, axes, *options)


def _earlier_rows(home: Path) -> dict[str, Row]:
    """By stamp: those of the shards that the class has, or had before a mesh was added."""
    rows = {}
    for shard in sorted(home.parent.glob(f"{home.name.rpartition('-')[0]}-*.h5")):
        with suppress(UserError):
            ids, outcome = read_reasons(shard), read_outcome(shard)
            assert outcome
            for number, (id, stamp) in enumerate(zip(ids, outcome.stamps, strict=True)):
                if not ids[id]:
                    rows[stamp] = Row((shard, number), note=outcome.notes.get(id, ""))
                elif id not in outcome.unfinished:
                    rows[stamp] = Row(None, ids[id])
    return rows


def _saved(file: Path) -> Row | None:
    if not file.exists():
        return None
    place, *rest = json.loads(file.read_bytes())
    return Row(place and (Path(place[0]), place[1]), *rest)


def _is_whole(row: Row) -> bool:
    try:
        return not row.place or bool(read_row(*row.place))
    except UserError as error:
        log.warning("Building an object anew, since %s", str(error).partition(";")[0])
        return False
