"""How Snakemake starts a job: with which Python, on which GPUs, and knowing what.

Snakemake documents none of the attributes used here. tests/workflow/test_snakemake.py pins each.
"""

import logging
import os
import shlex
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.settings.types import DeploymentMethod

from pipeline.errors import UserError
from pipeline.settings.fingerprint import fingerprint
from pipeline.workflow.engine import PACKAGE, WORKFLOW, slurm
from pipeline.workflow.engine.gpus import visible_gpus
from pipeline.workflow.engine.submission import Request, check_requests

log = logging.getLogger(__name__)
PARTITIONS = "SNAKEMAKE_SLURM_PARTITIONS"


class Launcher:
    """Lives in the controller, and in the two Snakemakes that wrap each job on a cluster."""

    def __init__(self, workflow: Any, device: str) -> None:
        self.workflow, self.device = workflow, device
        self.in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
        os.environ["CSHAPES_ENVS"] = str(WORKFLOW / "envs")  # for conda.post-deploy.sh
        if workflow.remote_exec:
            os.environ[slurm.OWN_JOB] = os.environ.get("SLURM_JOB_ID", "")
        elif workflow.nodes is None and "gpu" not in workflow.global_resources and self._local_gpus:
            workflow.register_resource("gpu", len(self._local_gpus))

    @cached_property
    def _local_gpus(self) -> list[str]:
        return [] if self.device == "cpu" else visible_gpus()

    def uses_gpus(self) -> bool:
        """The executor is known only once the Snakefile has been read."""
        if self.device != "auto":
            return self.device == "cuda"
        if self.workflow.remote_exec:
            return bool({"SLURM_JOB_GPUS", "SLURM_STEP_GPUS"} & os.environ.keys())
        if "gpu" in self.workflow.global_resources:
            return bool(self.workflow.global_resources["gpu"].value)
        return self.workflow.local_exec and bool(self._local_gpus)

    @property
    def shell_prefix(self) -> str:
        """Defines `job` for the rules. If they named Python's path, a move would rerun them."""
        python = shlex.quote(sys.executable)
        if self.in_conda:
            # The loader would not look for Blender's system libraries in the environment.
            libraries = '"$CONDA_PREFIX/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"'
            python = f"LD_LIBRARY_PATH={libraries} PYTHONPATH={_package_alone()} python -s"
        prefix = f'job() ( {python} -P -m pipeline.workflow.jobs "$@" ); '
        return prefix.replace("{", "{{").replace("}", "}}")

    def prepare(self, jobs: list[Any]) -> None:
        """Once the executor exists, and before it starts any of these jobs."""
        workflow = self.workflow
        # Under its default limit of 100 jobs a second, which no study nears, Snakemake adds a timer
        # for each finished job and never stops it. Thousands of them would fill a core for weeks.
        limiter = workflow.scheduler.job_rate_limiter
        if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
            workflow.scheduler.job_rate_limiter = None
        if workflow.local_exec:
            lacking = self.device == "cuda" and not self._local_gpus
            if lacking and any(job.resources.get("gpu") for job in jobs):
                raise UserError("compute.device is cuda, but nvidia-smi shows no GPU to use")
            return
        # Jobs read the frozen study. They would fail on a config file that is gone or half edited.
        workflow.config_settings.configfiles, workflow.config_settings.config_args = [], None
        if self.device == "auto" and not self.uses_gpus():
            log.warning("Jobs ask for CPUs only. For GPUs, add `--resources gpu=N`.")
        remote = next((job for job in jobs if not job.is_local), None)
        if remote and workflow.executor_plugin.name == "slurm":
            requests = requests_by_rule(jobs)
            if workflow.executor_settings.partition_config or PARTITIONS in os.environ:
                # The plugin will choose a partition for each rule that names none.
                requests = {rule: r for rule, r in requests.items() if r.get("slurm_partition")}
            check_requests(requests)
            slurm.requeue_preempted(workflow.scheduler.get_executor(remote).run_uuid)


def requests_by_rule(jobs: Iterable[Any]) -> dict[str, Request]:
    """What the first of each rule's jobs asks a scheduler for. Local rules ask for nothing."""
    first = {job.rule.name: job for job in reversed(list(jobs)) if not job.is_local}
    return {rule: dict(job.resources.items()) for rule, job in first.items()}


def _package_alone() -> str:
    """A folder that holds this package, and none of the libraries that are installed beside it."""
    link = Path(".snakemake", f"package-{fingerprint(str(PACKAGE))}", PACKAGE.name)
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(PACKAGE)
    return shlex.quote(str(link.parent.absolute()))
