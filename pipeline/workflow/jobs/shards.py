"""The jobs that build one shard of one stage."""

import logging
from collections import Counter
from pathlib import Path

from pipeline.errors import UserError
from pipeline.geometry.camera import CAMERA_DISTANCE, intrinsics
from pipeline.progress import progress
from pipeline.store.atomic import write_text, write_twin
from pipeline.store.outcomes import Outcome, read_outcome, write_outcome
from pipeline.store.progress import resumable
from pipeline.store.shards import read_reasons, read_row, write_shard
from pipeline.workflow.engine.sharing import link_shard
from pipeline.workflow.jobs.rows import Row, Rows
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)


def build_shard(plan: Plan, output: str, threads: int, *, stage: str) -> None:
    with resumable(plan.root, output) as folder:
        if not plan.shard_home(output).exists():  # another study may have built it meanwhile
            _build(plan, stage, output, folder, threads)
    link_shard(plan, output)


def retry_shard(plan: Plan, output: str, threads: int, *, stage: str, shard: str) -> None:
    """Try the unfinished objects again, and leave the others as they are."""
    path = f"{plan.datasets.folders[stage]}/{shard}.h5"
    with resumable(plan.root, output) as folder:
        _build(plan, stage, path, folder, threads)
    link_shard(plan, path)
    write_text(plan.root / output, "")


def _build(plan: Plan, stage: str, shard: str, folder: Path, threads: int) -> None:
    home, objects = plan.shard_home(shard), plan.datasets.members[shard]
    with Rows(plan, stage, home, folder, threads) as source:
        rows = {found.id: source.row(found) for found in progress(objects, len(objects), "objects")}
        # By now, whatever kept the machine busy may have passed.
        rows |= {o.id: source.row(o, attempt=2) for o in objects if rows[o.id].is_unfinished}
    released = source.released.shard_with({id: row.place for id, row in rows.items()})
    outcome = Outcome(
        stamps=[plan.datasets.object_stamp(stage, found) for found in objects],
        skipped={id: row.reason for id, row in rows.items() if row.reason},
        unfinished=[id for id, row in rows.items() if row.is_unfinished],
        notes={id: row.note for id, row in rows.items() if row.note},
        released=f"cache/{released.parent.name}/{released.name}" if released else "",
    )
    source.forget_failures()  # so that Snakemake's own retry of this job is a real one
    _check(plan, shard, outcome, read_outcome(home))
    if not home.exists():  # At no time may an outcome show fewer gaps than its shard.
        write_outcome(home, outcome)
    reasons = {id: row.reason for id, row in rows.items()}
    if released and read_reasons(released) == reasons:
        write_twin(home, released)
    elif not home.exists() or read_reasons(home) != reasons:
        _write(plan, stage, shard, rows, outcome)
    write_outcome(home, outcome)


def _write(plan: Plan, stage: str, shard: str, rows: dict[str, Row], outcome: Outcome) -> None:
    attributes: dict[str, object] = {"stage": stage, "class": plan.datasets.members[shard][0][0]}
    if stage != "sdf":
        size = plan.study.settings.views.size
        attributes |= {"intrinsics": intrinsics(size), "distance": CAMERA_DISTANCE}
    results = (read_row(*row.place) if row.place else row.reason for row in rows.values())
    write_shard(plan.shard_home(shard), list(rows), results, attributes, outcome.stamps)


def _check(plan: Plan, shard: str, outcome: Outcome, before: Outcome | None) -> None:
    objects, limit = plan.datasets.members[shard], plan.study.settings.corpus.max_skipped
    name, skipped = objects[0].class_name, outcome.skipped
    for id, reason in skipped.items():
        log.warning("Skipped %s %s: %s", name, id, reason)
    # A shard is a random sample of its class.
    if len(skipped) > max(2, limit * len(objects)):
        ((commonest, _),) = Counter(skipped.values()).most_common(1)
        raise UserError(
            f"{len(skipped)} of {len(objects)} objects of class {name} failed, "
            f"more than corpus.max_skipped ({limit:g}) allows. The commonest reason: {commonest}"
        )
    for id in outcome.unfinished:
        if before and id not in before.skipped:
            raise UserError(f"{name} {id} failed, though it was built before: {skipped[id]}")
