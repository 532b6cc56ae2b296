"""Checkpoints that outlive a change to the corpus.

A trial's folder is named after all of its data, but its checkpoint n depends only on the objects
that exposures 1 to n teach. So a new trial copies what it can from those that it replaces.
"""

import json
import logging
from pathlib import Path

from pipeline.store.atomic import write_text
from pipeline.store.checkpoints import load_checkpoint, save_checkpoint
from pipeline.store.timings import HEAD_START
from pipeline.workflow.plan.run_seeds import RunSeed

log = logging.getLogger(__name__)
FILE = "lineage.json"


def lineage(run_seed: RunSeed) -> list[str]:
    """For exposure 0, 1, ..., a fingerprint of all that shapes its checkpoint."""
    run, datasets = run_seed.run, run_seed.datasets
    # A user's own code may look at validation objects too.
    validates = run.recipe.scored == "best" or ":" in run.method + run.task
    splits = ("train", "val") if validates else ("train",)
    stamps = {
        name: [
            (datasets.object_stamp(stage, found), found.split)
            for stage in run_seed.stages
            for found in datasets.study.corpus.by_class.get(name, [])
            if found.split in splits
        ]
        for name in run_seed.classes
    }
    names = [run_seed.shaped_by((), [run_seed.classes, run_seed.data_files([])])]
    for classes in run_seed.exposures:
        names.append(
            run_seed.shaped_by((classes,), [names[-1], *(stamps[name] for name in classes)])
        )
    return names


def inherit_checkpoints(results: Path, run_seed: RunSeed, exposure_range: range) -> None:
    own, folder = lineage(run_seed), results / run_seed.folder
    write_text(folder / FILE, json.dumps(own))
    for file in sorted(folder.parent.glob(f"{run_seed.name.rpartition('-')[0]}-*/{FILE}")):
        other = file.read_text(errors="replace")
        for number in exposure_range:
            wanted = results / run_seed.checkpoint(number)
            twin = file.with_name(wanted.name)
            if own[number] in other and twin.exists() and not wanted.exists():
                log.info("Exposure %d is unchanged from %s", number, twin.parent.name)
                save_checkpoint(wanted, load_checkpoint(twin))
                HEAD_START.set()
