"""How planning, the tables and `compare` grow with ten times the runs, seeds or objects.

A sweep is declared on the built-in corpus, and given made-up scores, so nothing is trained.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measuring import Bench, Result, duration, python_profile, target, timed
from pipeline.report.comparison import comparison
from pipeline.store.objects import Item
from pipeline.store.scores import Scores, write_scores
from pipeline.workflow.jobs.results import tabulate
from pipeline.workflow.jobs.stored import StoredResults
from pipeline.workflow.plan.job_inputs import lean_inputs
from pipeline.workflow.plan.run_seeds import RunSeed
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan

SMALL = {"runs": 10, "seeds": 1, "objects": 30}
"""Runs of the sweep, seeds of each, and objects of a class."""
MOST = 12
"""Ten times the time, and the noise of timing it."""
METRICS = "fscore@1", "published_fscore@1", "empty"


def measure(bench: Bench) -> list[Result]:
    small = {name: timed(work)[0] for name, work in works(bench.scratch / "small", **SMALL).items()}
    results = []
    for what, count in SMALL.items():
        for name, work in works(bench.scratch / what, **SMALL | {what: 10 * count}).items():
            growth = (seconds := timed(work)[0]) / small[name]
            line = Result(
                f"{name}, {count} and {10 * count} {what}",
                "",
                f"{duration(small[name])} and {duration(seconds)}",
                f"{growth:.1f}x",
                target(f"at most {MOST}x", growth <= MOST),
            )
            results.append(line if growth <= MOST else line._replace(profile=python_profile(work)))
    return results


def works(results: Path, runs: int, seeds: int, objects: int) -> dict[str, Callable[[], object]]:
    """What is timed on a study of this size."""
    rates = [0.001 + number / 1e6 for number in range(runs)]
    config = {
        "preset": "demo",
        "results": results,
        "seeds": seeds,
        "corpus": {"builtin_objects": objects},
        "scoring": {"objects": objects},
        "runs": {
            "mine": {"like": "sdfnet-vc-2.5d-single", "sweep": {"recipe.learning_rate": rates}}
        },
    }
    plan = _planned(config)
    figure = plan.study.figures["mine"]
    for run_seed in plan.run_seeds(figure.runs):
        _make_up_scores(plan, run_seed)
    return {
        "Planning": partial(_planned, config),
        "A job's start": partial(_start_job, plan.study.freeze(), figure.runs[-1].name),
        "Score tables": partial(tabulate, plan, plan.tables_stamp, 1),
        "`compare`": lambda: comparison(figure, StoredResults(plan)),
    }


def _planned(config: dict[str, object]) -> Plan:
    """With every file named, and every job's inputs, as Snakemake asks for them."""
    plan = Plan(Study.scan(config))
    plan.stamps()
    for run_seed in plan.run_seeds(plan.runs.values()):
        lean_inputs(run_seed, plan.root)
    return plan


def _start_job(frozen: Path, run: str) -> list[str]:
    plan = Plan(Study.thaw(frozen))
    return plan.run_seed(plan.runs[run], 0).all_scores


def _make_up_scores(plan: Plan, run_seed: RunSeed) -> None:
    rng = np.random.default_rng(0)
    items = [Item(o.class_name, o.id) for o in plan.study.corpus.objects if o.split == "test"]
    for last, exposures in run_seed.exposure_ranges.items():
        scores = (Scores(n, {name: rng.random(len(items)) for name in METRICS}) for n in exposures)
        write_scores(plan.root / run_seed.scores(last), items, scores, "")
