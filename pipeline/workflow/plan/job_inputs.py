"""The inputs that a run's jobs declare, less those that an earlier job already waits for.

Snakemake spends about 70 microseconds and 2 kB on each input of each job. On ShapeNet, thousands
of jobs read the same hundreds of shards, and declaring them all takes a minute and 1.6 GB.
"""

from pathlib import Path

from pipeline.workflow.plan.run_seeds import RunSeed


def lean_inputs(run_seed: RunSeed, root: Path) -> dict[str, list[str]]:
    """By each job's output. The first job that is still to do waits for all of the data.

    A finished job waits for nothing, so no unfinished one relies on it.
    """
    training = {
        run_seed.checkpoint(last): run_seed.training_inputs(last)
        for last in run_seed.exposure_ranges
    }
    scored = run_seed.exposure_ranges if run_seed.run.keeps_checkpoints else ()
    scoring = {run_seed.scores(last): run_seed.scoring_inputs(last) for last in scored}
    read = training | scoring
    data = list({file: None for inputs in read.values() for file in inputs if file not in read})
    is_finished = {output: (root / output).exists() for output in read}

    declared: dict[str, list[str]] = {}
    first_scores: dict[bool, str] = {}
    for output, inputs in read.items():
        checkpoints = [file for file in inputs if file in training]
        if any(is_finished[file] == is_finished[output] for file in checkpoints):
            declared[output] = checkpoints
        elif output in training:
            declared[output] = checkpoints + data
        else:
            first = first_scores.setdefault(is_finished[output], output)
            declared[output] = inputs if first == output else [*checkpoints, first]
    return declared
