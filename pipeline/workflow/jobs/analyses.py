"""Jobs that derive a few numbers from a run's data or checkpoints."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.analysis.shift import class_outputs, label_shift, mean_shift
from pipeline.experiments.figures import Analysis
from pipeline.experiments.schedules import seen_by
from pipeline.learning.memory import Memory, at_random
from pipeline.store.analyses import write_analysis
from pipeline.store.objects import ObjectStore
from pipeline.store.progress import resumable
from pipeline.workflow.jobs.data import open_data
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.targets import Plan


def analyse(plan: Plan, output: str, threads: int) -> None:
    with resumable(plan.root, output) as folder:
        write_analysis(plan.root / output, _result(plan, *plan.analyses[output], threads, folder))


def _result(plan: Plan, analysis: Analysis, seed: int, threads: int, folder: Path) -> Any:
    run_seed = plan.run_seed(analysis.run, seed)
    if analysis.reads_checkpoints:
        from pipeline.workflow.jobs import probes  # only these need torch

        reference = plan.run_seed(analysis.reference, seed) if analysis.reference else None
        measure = probes.linear_probes if analysis.kind == "probe" else probes.feature_drift
        return measure(plan, run_seed, reference, threads)
    if analysis.scored:
        from pipeline.workflow.jobs import context  # and only these need geometry

        return context.JOBS[analysis.kind](plan, run_seed, dict(analysis.scored), folder)
    measure_shift = _output_shift if analysis.kind == "output-shift" else _label_shift
    return {"shift": measure_shift(plan, run_seed)}


def _output_shift(plan: Plan, run_seed: RunSeed) -> float:
    store = ObjectStore(plan.root, plan.datasets.index, [run_seed.run.target_stage])
    return mean_shift(
        [
            np.concatenate([class_outputs(store, run_seed.run, name) for name in classes])
            for classes in run_seed.exposures
        ]
    )


def _label_shift(plan: Plan, run_seed: RunSeed) -> float:
    """Of what each exposure trains on, exemplars included."""
    data, memory, counts = (
        open_data(plan, run_seed),
        Memory(0, run_seed.run.exemplars_per_class),
        [],
    )
    for number, classes in enumerate(run_seed.exposures, 1):
        items = [item for name in classes for item in data.items(name, "train")]
        counts.append(Counter(item.class_name for item in items + memory.items()))
        memory.update(seen_by(run_seed.exposures, number), items, at_random(run_seed.seed))
    return label_shift(counts, run_seed.classes)
