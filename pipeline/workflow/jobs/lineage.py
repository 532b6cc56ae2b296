"""Checkpoints that outlive a change to the corpus.

A run's folder is named after all of its data, but its checkpoint n depends only on the objects
that exposures 1 to n teach. So a new folder takes what it can from those that it replaces.
"""

import glob
import json
import logging

from pipeline.store.atomic import write_text, write_twin
from pipeline.store.checkpoints import load_checkpoint
from pipeline.store.outcomes import read_outcome
from pipeline.store.timings import HEAD_START
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)


def lineage(plan: Plan, run_seed: RunSeed) -> list[str]:
    """For exposure 0, 1, ..., a fingerprint of all that shapes its checkpoint."""
    run, datasets = run_seed.run, run_seed.datasets
    # A user's own code may look at validation objects too.
    validates = run.recipe.scored == "best" or ":" in run.method + run.task
    splits = ("train", "val") if validates else ("train",)
    skipped = {
        (name, id)
        for name in run_seed.classes
        for shard in datasets.files(run_seed.stages, [name])
        if shard in datasets.members and (outcome := read_outcome(plan.shard_home(shard)))
        for id in outcome.skipped
    }
    stamps = {
        name: [
            (datasets.object_stamp(stage, found), found.split)
            for stage in run_seed.stages
            for found in datasets.study.corpus.by_class.get(name, [])
            if found.split in splits and (name, found.id) not in skipped
        ]
        for name in run_seed.classes
    }
    names = [run_seed.shaped_by((), [run_seed.classes, run_seed.data_files([])])]
    for number, classes in enumerate(run_seed.scenario.exposures, 1):
        data = [names[-1], *(stamps[name] for name in classes)]
        names.append(run_seed.shaped_by((classes,), data, number))
    return names


def inherit_checkpoints(plan: Plan, run_seed: RunSeed, exposure_range: range) -> None:
    own, path = lineage(plan, run_seed), plan.root / run_seed.lineage_file
    write_text(path, json.dumps(own))
    siblings = f"{glob.escape(run_seed.run.name)}-seed{run_seed.seed}-*/{path.name}"
    for file in sorted(path.parents[1].glob(siblings)):
        other = file.read_text(errors="replace")
        for number in exposure_range:
            wanted = plan.root / run_seed.checkpoint(number)
            twin = file.with_name(wanted.name)
            if own[number] in other and twin.exists() and not wanted.exists():
                log.info("Exposure %d is unchanged from %s", number, twin.parent.name)
                load_checkpoint(twin)  # which names it if it is damaged
                write_twin(wanted, twin)
                HEAD_START.set()
