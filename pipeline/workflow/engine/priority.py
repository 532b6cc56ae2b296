"""Which jobs go first."""

from typing import Any


def put_first(workflow: Any, rule: str) -> None:
    """Run a rule's job, and all that it waits for, before any other job.

    Snakemake's `--prioritize` does the same, but would also make the rule a target.
    """
    workflow.dag.priorityrules.add(workflow.get_rule(rule))
    workflow.dag.update_priority()
