"""The jobs that Snakemake's DAG still has to run."""

import re
from typing import Any

from pipeline.workflow.estimates.jobs import Job


def pending_jobs(dag: Any, *, with_finished: bool = False) -> dict[int, Job]:
    """By Snakemake's ids. A dry run counts every job as finished once it has printed it."""
    jobs = sorted(dag.needrun_jobs(exclude_finished=not with_finished), key=dag.jobid)
    first = {job.rule.name: job for job in reversed(jobs)}
    resources = {rule: dict(job.resources.items()) for rule, job in first.items()}

    def describe(job: Any) -> Job:
        command = re.search(r"\bjob (\w+)", job.rule.shellcmd or "")
        return Job(
            job.rule.name,
            command[1] if command else "",
            "cache/" + job.output[0].rpartition("/cache/")[2] if job.output else "",
            tuple(map(dag.jobid, dag.dependencies[job])),
            resources[job.rule.name],
            job.rule.name in dag.workflow._localrules,  # `is_local` is true in any dry run
        )

    return {dag.jobid(job): describe(job) for job in jobs}
