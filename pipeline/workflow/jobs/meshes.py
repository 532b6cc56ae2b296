"""Jobs that build the mesh dataset."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pipeline.corpus.sources import MeshFile
from pipeline.errors import MeshError, UserError
from pipeline.geometry.camera import CAMERA_DISTANCE, intrinsics
from pipeline.progress import progress
from pipeline.stages import Arrays
from pipeline.store.atomic import write_text
from pipeline.store.shards import read_reasons, write_shard
from pipeline.store.tables import write_csv
from pipeline.worker import Worker
from pipeline.workflow.datasets import STAGES
from pipeline.workflow.plan import Plan

log = logging.getLogger(__name__)
OBJECTS_PER_CHILD = 128
"""Blender leaks, so its process is replaced after this many."""


def generate_corpus(plan: Plan, output: str, threads: int) -> None:
    from pipeline.corpus.builtin.writer import write_object

    names = {}
    for found in plan.study.corpus.objects:
        synset = Path(found.path).parts[0]
        names[synset] = found.class_name
        write_object(plan.mesh_path(found).parents[1], synset, found.id)
    write_text(plan.root / output, json.dumps(names, indent=2))


def build_shard(plan: Plan, output: str, threads: int) -> None:
    settings = plan.study.settings
    stage, objects = plan.datasets.stage_of(output), plan.datasets.members[output]
    function, *options = {
        "sketch": ("sketch_views", settings.views),
        "rgb": ("rgb_views", settings.views, settings.rgb, settings.compute.device, threads),
        "sdf": ("sdf_samples", settings.sdf),
    }[stage]

    def build(worker: Worker, found: MeshFile) -> Arrays | str:
        if found.problem:
            return found.problem
        arguments = plan.mesh_path(found), found[:2], settings.corpus.up, *options
        try:
            return worker.call(f"pipeline.stages:{function}", *arguments)
        except MeshError as error:
            return str(error)

    def results() -> Iterator[Arrays | str]:
        reasons = []
        with Worker(settings.corpus.time_limit, OBJECTS_PER_CHILD) as worker:
            for found in progress(objects, len(objects), "objects"):
                result = build(worker, found)
                if isinstance(result, str):
                    log.warning("Skipped %s %s: %s", found.class_name, found.id, result)
                    reasons.append(result)
                yield result
        _check_share(objects, reasons, settings.corpus.max_skipped)

    attributes: dict[str, object] = {"stage": stage, "class": objects[0].class_name}
    if stage != "sdf":
        attributes |= {"intrinsics": intrinsics(settings.views.size), "distance": CAMERA_DISTANCE}
    write_shard(plan.root / output, [found.id for found in objects], results(), attributes)


def _check_share(objects: Sequence[MeshFile], reasons: Sequence[str], limit: float) -> None:
    """A shard is a random sample of its class. Failing here keeps the skips out of the cache."""
    if len(reasons) > max(2, limit * len(objects)):
        ((commonest, _),) = Counter(reasons).most_common(1)
        raise UserError(
            f"{len(reasons)} of {len(objects)} objects of class {objects[0].class_name} failed, "
            f"more than corpus.max_skipped ({limit:g}) allows. The commonest reason: {commonest}"
        )


def list_objects(plan: Plan, output: str, threads: int) -> None:
    rows = []
    for name, objects in plan.study.corpus.by_class.items():
        shards = [path for stage in STAGES for path in plan.datasets.index.shards[stage][name]]
        reasons = {
            id: reason
            for shard in shards
            for id, reason in read_reasons(plan.root / shard).items()
            if reason
        }
        for found in objects:
            status = "skipped" if found.id in reasons else "ok"
            rows.append((name, found.id, found.split, status, reasons.get(found.id, "")))
    with plan.restamping(output):
        write_csv(plan.root / "objects.csv", ("class", "id", "split", "status", "reason"), rows)
        plan.datasets.index.save(plan.root)
    log.info("%d objects, %d skipped", len(rows), sum(row[3] == "skipped" for row in rows))
