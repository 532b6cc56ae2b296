"""The part of a cache that the current settings do not use."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pipeline.store import journal, lease
from pipeline.store.journal import Written
from pipeline.store.outcomes import outcome_path
from pipeline.store.progress import progress_folder
from pipeline.store.shown import WITHDRAWN
from pipeline.workflow.plan import skips
from pipeline.workflow.plan.datasets import CIFAR_ARCHIVE
from pipeline.workflow.plan.plugins import LATE_IMPORTS
from pipeline.workflow.plan.targets import Plan

BORROWERS = "cache/borrowers"


class Unused(NamedTuple):
    """Files, grouped under the highest folder that holds nothing in use."""

    ours: dict[Path, list[Path]]
    """Those that a journal shows the workflow to have written, as they are now."""
    others: dict[Path, list[Path]]


def unused(plan: Plan) -> Unused:
    used, inputs = set(_used(plan)), set(_inputs(plan))
    on_the_way = {folder for path in used for folder in path.parents}
    written, found = Written(plan.root), Unused({}, {})

    def visit(folder: Path, group: Path | None) -> None:
        for path in sorted(folder.iterdir()):
            if path in used or path.resolve() in inputs:
                continue
            top = group or (None if path in on_the_way else path)
            if path.is_dir() and not (top and path.is_symlink()):
                visit(path, top)
            else:
                groups = found.ours if path in written else found.others
                groups.setdefault(top or path, []).append(path)

    visit(plan.root / "cache", None)
    return found


def _used(plan: Plan) -> Iterator[Path]:
    datasets, run_seeds = plan.datasets, plan.every_run_seed
    shards = {*datasets.members, *_lent_shards(plan.root)}
    outputs = [*shards, *(file for r in run_seeds for file in r.all_checkpoints + r.all_scores)]
    made = [*(run_seed.folder for run_seed in run_seeds), *plan.analyses]
    for job in plan.benchmark.jobs.values():
        outputs += job.outputs
        made.append(job.folder)
    others = [
        *(r.checkpoint(number) for r in run_seeds for number in range(len(r.exposures))),
        *(file for r in run_seeds for file in (r.lineage_file, r.costs_file)),
        *map(skips.gaps_file, made),
        *datasets.background_folders,
        *datasets.image_sets.values(),
        *datasets.weights.values(),
        *plan.analyses,
        *plan.stamps(),
        *(f"{WITHDRAWN}/{Path(stamp).name}" for stamp in plan.stamps()),
        *(BORROWERS, CIFAR_ARCHIVE, LATE_IMPORTS, journal.FOLDER, lease.FOLDER),
    ]
    yield from (plan.root / path for path in outputs + others)
    yield from (outcome_path(plan.root / shard) for shard in shards)
    yield from (progress_folder(plan.root, output) for output in outputs)
    yield plan.study.frozen_path
    if datasets.builtin_corpus:
        yield (plan.root / datasets.builtin_corpus).parent


def _inputs(plan: Plan) -> Iterator[Path]:
    """Whatever a setting names, and any part of the cache that a mesh is a link into."""
    settings, cache = plan.study.settings, (plan.root / "cache").resolve()
    waiting: list[object] = [settings.model_dump(mode="json", exclude={"results"})]
    for value in waiting:
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and "/" in value:
            with suppress(OSError, RuntimeError, ValueError):  # text that is no path
                yield Path(value).expanduser().resolve()
    for found in plan.study.corpus.objects if settings.meshes else ():
        if (mesh := plan.mesh_path(found).resolve()).is_relative_to(cache):
            yield cache / mesh.relative_to(cache).parts[0]


def _lent_shards(results: Path) -> set[str]:
    """The shards of this folder that other studies link to."""
    notes = (results / BORROWERS).glob("[!.]*.json")
    borrowers = [Path(json.loads(note.read_bytes())) for note in notes]
    return {
        str(link.relative_to(borrower))
        for borrower in borrowers
        for link in borrower.glob("cache/*/*.h5")
        if link.is_symlink() and link.resolve().is_relative_to(results.resolve())
    }
