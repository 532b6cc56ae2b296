"""The part of a cache that the current settings do not use."""

import re
from collections.abc import Iterator
from pathlib import Path

from pipeline.store.atomic import SCRATCH
from pipeline.store.progress import progress_folder
from pipeline.workflow.engine.sharing import BORROWERS, lent_shards
from pipeline.workflow.plan.targets import Plan

FINGERPRINTED = re.compile(r"\b[0-9a-f]{12}\b")


def unused(plan: Plan) -> list[Path]:
    """Files and whole folders. Whatever the workflow did not name itself is left alone."""
    used = set(_used(plan))
    on_the_way = {folder for path in used for folder in path.parents}

    def under(folder: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            if path in used:
                continue
            if path.match(SCRATCH) or (path not in on_the_way and FINGERPRINTED.search(path.name)):
                yield path
            elif path.is_dir() and (path in on_the_way or not path.is_symlink()):
                yield from under(path)

    return list(under(plan.root / "cache"))


def size(path: Path) -> int:
    """The bytes that deleting it would free."""
    inside = [] if path.is_symlink() else path.rglob("*")
    return sum(part.lstat().st_size for part in [path, *inside])


def _used(plan: Plan) -> Iterator[Path]:
    datasets, figures = plan.datasets, plan.study.figures.values()
    runs = {run for figure in figures for run in figure.every_run}
    run_seeds = plan.run_seeds(runs | {run.features_of for run in runs if run.features_of})
    outputs = [
        *datasets.members,
        *(
            path
            for run_seed in run_seeds
            for path in run_seed.all_checkpoints + run_seed.all_scores
        ),
    ]
    others = [
        datasets.backgrounds,
        *datasets.image_sets.values(),
        *datasets.weights.values(),
        *plan.analyses,
        *plan.stamps(),
        *lent_shards(plan.root),
        BORROWERS,
    ]
    yield from (plan.root / path for path in outputs + others)
    yield from (progress_folder(plan.root, output) for output in outputs)
    yield plan.study.frozen_path
    if datasets.builtin_corpus:
        yield (plan.root / datasets.builtin_corpus).parent
