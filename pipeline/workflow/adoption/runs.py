"""Old runs. One is taken over if it is the same run, on files that were taken over whole."""

import glob
import itertools
import logging
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pipeline.errors import UserError
from pipeline.experiments.runs import trains_as_released
from pipeline.settings.fingerprint import fingerprint
from pipeline.store import formats
from pipeline.store.atomic import write_twin
from pipeline.store.outcomes import read_outcome
from pipeline.store.scores import read_scores
from pipeline.store.timings import HEAD_START
from pipeline.workflow.adoption.names import as_released, has_released_form
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)
MARK = "cache/controller.json"
"""Only that release left this file."""
UNSEEN_IMPORTS = re.compile(r"sys\.path|importlib|runpy|__import__|\bexec\(")
"""It did not notice a change in a module that was loaded by one of these."""


def adopt_run(plan: Plan, run_seed: RunSeed, last: int) -> bool:
    """Link the checkpoints of one exposure range. True if that leaves the job nothing to do.

    Classifiers' scores come too. Other runs are scored again, for the metrics that are new.
    """
    from pipeline.store.checkpoints import load_checkpoint

    if not ((plan.root / MARK).exists() and (folder := _released_folder(plan, run_seed))):
        return False
    is_scored = not run_seed.run.keeps_checkpoints
    files = [run_seed.checkpoint(number) for number in run_seed.exposure_ranges[last]]
    files = [run_seed.scores(last), files[-1]] if is_scored else files
    twins = {plan.root / file: folder / Path(file).name for file in files}
    for new, old in twins.items():
        try:
            (read_scores if old.suffix == ".h5" else load_checkpoint)(old)
        except UserError:  # missing or damaged
            continue
        if not new.exists():
            log.info("Taking over %s", old.relative_to(plan.root))
            write_twin(new, old)
            HEAD_START.set()
    return is_scored and all(new.exists() for new in twins)


def _released_folder(plan: Plan, run_seed: RunSeed) -> Path | None:
    run, settings, datasets = run_seed.run, plan.study.settings, plan.datasets
    sources = [s for key in (run.task, run.method) for s in plan.study.code.get(key, {}).values()]
    lender = run_seed.features_of and _released_folder(plan, run_seed.features_of)
    if (
        not (has_released_form(run) and trains_as_released(run))
        or any(UNSEEN_IMPORTS.search(source.text) for source in sources)
        or (run_seed.features_of and not lender)
        or (run_seed.metrics and not run.keeps_checkpoints)
        or run_seed.scenario.shaping
        or not (run.keeps_checkpoints or _has_released_ranges(run_seed))
    ):
        return None
    described = as_released(run) | {"recipe": as_released(run.recipe.but(exposures_per_job=1))}
    files = run_seed.data_files(run_seed.classes)
    for old in itertools.product(*(_same_as(plan, file) for file in files)):
        renamed = dict(zip(files, old, strict=True))
        scoring = None
        if not run.keeps_checkpoints:
            scored = run_seed.scored, _data(run_seed, list(run_seed.scored), renamed)
            scoring = fingerprint(1, settings.scoring.split, *scored, run.recipe.exposures_per_job)
        shaping = [
            *(1, described, run_seed.exposures, _data(run_seed, run_seed.classes, renamed)),
            settings.compute.precision,
            None if run_seed.image_set else settings.views.count,
            datasets.picture_size if run.data == "images" else None,
            *(lender and lender.name, scoring),
        ]
        name = f"{run.name}-seed{run_seed.seed}-{fingerprint(shaping)}"
        folder = (plan.root / run_seed.folder).with_name(name)
        if folder.is_dir() and not _predates_its_shards(plan.root, name, old):
            return folder
    return None


def _has_released_ranges(run_seed: RunSeed) -> bool:
    """Whether its files of scores hold the same exposures as they did then."""
    count, then = len(run_seed.exposures), run_seed.run.recipe.exposures_per_job
    return min(count, run_seed.exposures_per_job) == min(count, then)


def _data(run_seed: RunSeed, classes: list[str], renamed: dict[str, str]) -> list[str]:
    splits = [] if run_seed.image_set else run_seed.datasets.split_stamp(classes)
    return [renamed[file] for file in run_seed.data_files(classes)] + splits


def _same_as(plan: Plan, file: str) -> Iterator[str]:
    """The old files with the content of one of today's."""
    if file in plan.datasets.members:
        outcome = read_outcome(plan.shard_home(file))
        yield from filter(None, [outcome and outcome.released])
        return
    own = plan.root / file
    for other in own.parent.glob(f"{own.name.partition('-')[0]}-*{own.suffix}"):
        is_same = _same_pictures if own.suffix == ".h5" else _same_weights
        if other != own and is_same(own, other):
            yield str(other.relative_to(plan.root))


def _same_weights(own: Path, other: Path) -> bool:
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        new, old = load_file(own), load_file(other)
    except SafetensorError:
        return False
    return new.keys() == old.keys() and all(new[name].equal(old[name]) for name in new)


def _same_pictures(own: Path, other: Path) -> bool:
    """A set that is read from its own files has no pixels to compare, and is never the same."""
    try:
        with formats.reading(own, "pictures") as new, formats.reading(other, "pictures") as old:
            if "pixels" not in new or any(key not in old for key in new):
                return False
            return all(
                new[key].shape == old[key].shape
                and np.array_equal(new[key][start : start + 256], old[key][start : start + 256])
                for key in new
                for start in range(0, len(new[key]), 256)
            )
    except UserError:
        return False


def _predates_its_shards(root: Path, name: str, files: tuple[str, ...]) -> bool:
    """Whether a shard was deleted and built again, with other objects perhaps, after training.

    The logs tell, since their lines start with a time that a copy does not change.
    """

    def starts(pattern: str, output: str) -> list[bytes]:
        logs = (file.read_bytes() for file in (root / "logs").glob(pattern))
        return [text[:23] for text in logs if output.encode() in text.partition(b"\n")[0]]

    trained = starts(f"train/{glob.escape(name)}-*.log", name)
    built = [time for file in files for time in starts(f"dataset/*-{Path(file).stem}.log", file)]
    return bool(trained and built) and min(trained) < max(built)
