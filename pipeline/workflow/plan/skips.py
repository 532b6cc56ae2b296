"""The objects that a study does without, and the results that were made without them.

A verdict on a mesh follows from its content, so the names of cached files already stand for it. A
transient failure does not. Whatever is made while an object is unfinished therefore says so, and
is out of date once the object has been built. An object that has been built never goes back.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from pipeline.store.outcomes import read_outcome
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan

Gaps = dict[str, dict[str, str]]
"""Why objects are unfinished, by shard and id."""


def gaps_in(plan: Plan, files: Iterable[str]) -> Gaps:
    """Those of the shards among these files."""
    return {
        shard: {id: outcome.skipped[id] for id in outcome.unfinished}
        for shard in files
        if shard in plan.datasets.members
        and (outcome := read_outcome(plan.shard_home(shard)))
        and outcome.unfinished
    }


def shards_behind(run_seed: RunSeed) -> list[str]:
    """All that it is trained or scored on."""
    own = run_seed.data_files([*run_seed.classes, *run_seed.scored])
    return own + (shards_behind(run_seed.features_of) if run_seed.features_of else [])


def shards_behind_analysis(plan: Plan, file: str) -> list[str]:
    analysis, seed = plan.analyses[file]
    runs = (analysis.run, analysis.reference) if analysis.reads_checkpoints else ()
    trained = [shard for run in runs if run for shard in shards_behind(plan.run_seed(run, seed))]
    return plan.analysis_inputs(analysis, seed) + trained


def gaps_file(made: str) -> str:
    """Where a run's folder, or an analysis, says what it was made without."""
    return f"{made}.gaps" if made.endswith(".json") else f"{made}/gaps.json"


def read_gaps(file: Path) -> Gaps:
    return json.loads(file.read_bytes() or "{}") if file.exists() else {}


def are_still_skipped(plan: Plan, gaps: Gaps) -> bool:
    outcomes = {shard: read_outcome(plan.shard_home(shard)) for shard in gaps}
    return all(o and gaps[shard].keys() <= o.skipped.keys() for shard, o in outcomes.items())


def outdated(plan: Plan) -> list[str]:
    """The runs' folders and the analyses that were made without an object that is built now."""
    made = [*(run_seed.folder for run_seed in plan.every_run_seed), *plan.analyses]
    made += [job.folder for job in plan.benchmark.jobs.values()]
    return [m for m in made if not are_still_skipped(plan, read_gaps(plan.root / gaps_file(m)))]


def summary(plan: Plan) -> list[str]:
    """What every run says of its objects."""
    corpus, skipped = plan.study.corpus, plan.skipped()
    lines = [f"{len(skipped):,} of {len(corpus.objects):,} objects are skipped."]
    lines += [f"  {name}/{id}: {reason}" for (name, id), reason in list(skipped.items())[:3]]
    gaps = gaps_in(plan, plan.datasets.members)
    unfinished = {(plan.datasets.members[s][0].class_name, id) for s in gaps for id in gaps[s]}
    counts = {
        "Skipped for now, and tried again by every run": len(unfinished),
        "Objects with a note, such as a texture that was not found": len(plan.notes()),
        "Files that look like models and are not used": len(corpus.unused),
    }
    lines += [f"{words}: {count:,}." for words, count in counts.items() if count]
    if len(skipped) > 3 or any(counts.values()):
        lines.append("The target `dataset` lists them all in objects.csv.")
    return lines
