"""The job that builds one shard of one stage."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pipeline.corpus.opening import opened
from pipeline.corpus.sources import MeshFile
from pipeline.errors import MeshError, UserError
from pipeline.geometry.camera import CAMERA_DISTANCE, intrinsics
from pipeline.progress import progress
from pipeline.stages import Arrays
from pipeline.store.progress import resumable
from pipeline.store.shards import read_row, read_stamps, write_shard
from pipeline.store.timings import HEAD_START
from pipeline.worker import Worker
from pipeline.workflow.engine.sharing import link_shard, shard_home
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)
OBJECTS_PER_CHILD = 128
"""Blender leaks, so its process is replaced after this many."""


def build_shard(plan: Plan, output: str, threads: int) -> None:
    settings, home = plan.study.settings, shard_home(plan, output)
    stage, objects = plan.datasets.stage_of(output), plan.datasets.members[output]
    stamps = [plan.datasets.object_stamp(stage, found) for found in objects]

    def results(worker: Worker, folder: Path) -> Iterator[Arrays | str]:
        earlier = home.parent.glob(f"{home.name.rpartition('-')[0]}-*.h5")
        built, reasons = BuiltObjects([*earlier, *folder.glob("[!.]*.h5")]), {}
        for found, stamp in progress(zip(objects, stamps, strict=True), len(objects), "objects"):
            result = built.get(stamp)
            if result is None:
                result = build_object(plan, worker, stage, found, threads)
                write_shard(folder / f"{stamp}.h5", [found.id], [result], {}, [stamp])
            else:
                HEAD_START.set()
            if isinstance(result, str):
                log.warning("Skipped %s %s: %s", found.class_name, found.id, result)
                reasons[stamp] = result
            yield result
        # A shard is a random sample of its class. Once the cause is mended, these get another try.
        if len(reasons) > max(2, settings.corpus.max_skipped * len(objects)):
            for stamp in reasons:
                (folder / f"{stamp}.h5").unlink(missing_ok=True)
            raise _too_many(objects, list(reasons.values()), settings.corpus.max_skipped)

    attributes: dict[str, object] = {"stage": stage, "class": objects[0].class_name}
    if stage != "sdf":
        attributes |= {"intrinsics": intrinsics(settings.views.size), "distance": CAMERA_DISTANCE}
    with (
        resumable(plan.root, output) as folder,
        Worker(settings.corpus.time_limit, OBJECTS_PER_CHILD) as worker,
    ):
        if not home.exists():  # another study may have built it meanwhile
            ids = [found.id for found in objects]
            write_shard(home, ids, results(worker, folder), attributes, stamps)
    link_shard(plan, output)


def build_object(
    plan: Plan, worker: Worker, stage: str, found: MeshFile, threads: int
) -> Arrays | str:
    """An object's arrays, or the reason why it has none."""
    if found.problem:
        return found.problem
    settings = plan.study.settings
    function, *options = {
        "sketch": ("sketch_views", settings.views),
        "rgb": ("rgb_views", settings.views, settings.rgb, settings.compute.device, threads),
        "sdf": ("sdf_samples", settings.sdf),
    }[stage]
    try:
        with opened(plan.mesh_path(found), found) as (path, axes):
            return worker.call(f"pipeline.stages:{function}", path, found[:2], axes, *options)
    except MeshError as error:
        return str(error)


class BuiltObjects:
    """Objects that need no building again: those of an interrupted attempt, or of the shards that
    their class had before a mesh was added."""

    def __init__(self, shards: Iterable[Path]) -> None:
        self._rows: dict[str, tuple[Path, int]] = {}
        for path in shards:
            with suppress(UserError):
                self._rows |= {stamp: (path, row) for stamp, row in read_stamps(path).items()}

    def get(self, stamp: str) -> Arrays | str | None:
        try:
            return read_row(*self._rows[stamp]) if stamp in self._rows else None
        except UserError as error:
            log.warning("Building an object anew, since %s", str(error).partition(";")[0])
            return None


def _too_many(objects: Sequence[MeshFile], reasons: Sequence[str], limit: float) -> UserError:
    ((commonest, _),) = Counter(reasons).most_common(1)
    return UserError(
        f"{len(reasons)} of {len(objects)} objects of class {objects[0].class_name} failed, "
        f"more than corpus.max_skipped ({limit:g}) allows. The commonest reason: {commonest}"
    )
