"""The benchmark's jobs in Snakemake's terms."""

from typing import Any

from pipeline.errors import UserError
from pipeline.workflow.engine.controller import Controller, InputFunction


def benchmark_inputs(study: Controller) -> InputFunction:
    def inputs(wildcards: Any) -> list[Any]:
        seeds = study.plan.benchmark.by_contender.get(wildcards.run, [])[int(wildcards.seed) :]
        if not (seeds and seeds[0].folder.endswith(wildcards.shaping)):
            raise UserError(f"This file of {wildcards.run} does not belong to the current settings")
        return study.needed(seeds[0].outputs[0], seeds[0].inputs)

    return inputs
