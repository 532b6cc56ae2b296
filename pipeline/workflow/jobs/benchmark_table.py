"""The benchmark's table, from its stored scores."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from pipeline.analysis.comparison import Entry, compare
from pipeline.analysis.no_learning import Baseline
from pipeline.analysis.table import SeedScores
from pipeline.experiments.benchmark import BENCHMARK, best_multiple
from pipeline.experiments.metrics import metric_named
from pipeline.report.benchmark import write_benchmark
from pipeline.store.analyses import read_analysis
from pipeline.store.costs import Costs, read_costs
from pipeline.workflow.jobs.stored import StoredResults
from pipeline.workflow.plan.benchmark import BenchmarkSeed
from pipeline.workflow.plan.targets import Plan

WITH_INTERVALS = "final final_difference bwt bwt_difference forgetting forgetting_difference lead"
COLUMNS = [
    *("model", "method", "run", "metric", "seeds", "steps", "exemplars", "strength"),
    *(f"{name}{end}" for name in WITH_INTERVALS.split() for end in ("", "_low", "_high")),
    *("visible", "cpu_seconds", "seconds"),
]


def draw_benchmark(plan: Plan) -> None:
    results, seeds = StoredResults(plan), plan.benchmark.by_contender.values()
    models = dict.fromkeys(first.contender.model for first, *_ in seeds)
    parts = [_rows(results, [s for s in seeds if s[0].contender.model == m]) for m in models]
    table = pd.concat(parts, ignore_index=True)
    validation = [name for name in table if name.startswith("validation_")]
    source = results.provenance(plan.benchmark.figure, table["seeds"])
    write_benchmark(table[COLUMNS + validation], source, plan.root / "figures" / BENCHMARK.name)


def _rows(results: StoredResults, contenders: Sequence[Sequence[BenchmarkSeed]]) -> pd.DataFrame:
    """Of one model, whose first contender is fine-tuning."""
    metric, root = metric_named(results.settings.scoring.headline, {}), results.plan.root
    entries, described = [], []
    for seeds in contenders:
        multiple, columns = _choice(results.plan, seeds[0])
        chosen = [seed.candidates[multiple] for seed in seeds]
        scores = [
            SeedScores(each.run, each.seed, each.scenario, [root / file for file in seed.scores])
            for each, seed in zip(chosen, seeds, strict=True)
        ]
        matrices = [each.by_item(metric) for each in scores]
        known = results.context_beside(contenders[0][0].contender.like, "visible", scores[0])
        visible = Baseline("visible", known[metric.name])
        entries.append(Entry(seeds[0].contender.method, chosen[0].run, matrices, baseline=visible))
        costs = [read_costs(root / run_seed.costs_file) for run_seed in chosen]
        described.append(columns | _cost_of_a_run(costs, len(chosen[0].exposures)))
    compared = compare(entries).rename(columns={"curve": "method", "no_learning_score": "visible"})
    return compared.join(pd.DataFrame(described))


def _choice(plan: Plan, first: BenchmarkSeed) -> tuple[float, dict[str, Any]]:
    """The multiple of the default strength that won, and the columns that describe its run."""
    contender = first.contender
    validation = dict(read_analysis(plan.root / first.choice)) if contender.is_swept else {}
    multiple = best_multiple(validation) if validation else next(iter(contender.candidates))
    run = contender.candidates[multiple]
    return multiple, {
        "model": contender.model,
        "steps": run.recipe.steps,
        "exemplars": run.exemplars,
        "strength": contender.strength(multiple),
        **{f"validation_x{each:g}": score for each, score in validation.items()},
    }


def _cost_of_a_run(seeds: Sequence[Costs], exposures: int) -> dict[str, float]:
    """The mean over seeds. An exposure that was never timed whole counts as an average one."""
    timed = pd.DataFrame([cost for seed in seeds for cost in seed.values()])
    means = timed.mean() * exposures
    return {name: means.get(name, math.nan) for name in ("cpu_seconds", "seconds")}
