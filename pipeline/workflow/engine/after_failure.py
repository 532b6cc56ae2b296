"""What is still worth doing once a job has failed."""

import subprocess
import sys
from typing import Any

from pipeline.workflow.plan.targets import Plan


def table_what_is_scored(workflow: Any, plan: Plan) -> None:
    """The tables' job waits for every run that was asked for. Give it those that have finished."""
    waiting = [job for job in workflow.dag.needrun_jobs() if job.rule.name == "score_tables"]
    if waiting and plan.tabled_run_seeds():
        log = plan.root / "logs" / "scores.log"
        log.parent.mkdir(exist_ok=True)
        job = [sys.executable, "-P", "-m", "pipeline.workflow.jobs"]
        subprocess.run([*job, "scores", log, "1", plan.tables_stamp], check=False)
