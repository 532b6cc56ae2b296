"""The jobs that targets still need, as Snakemake itself finds them."""

import difflib
import io
import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

from snakemake.api import SnakemakeApi
from snakemake.cli import parse_args
from snakemake.exceptions import WorkflowError
from snakemake.settings import types as options

from pipeline.errors import UserError
from pipeline.settings.load import load_settings
from pipeline.workflow.engine import WORKFLOW
from pipeline.workflow.engine.pending import pending_jobs
from pipeline.workflow.estimates.jobs import Job
from pipeline.workflow.plan.targets import Plan

CORES = len(os.sched_getaffinity(0))


def dry_run(
    targets: Sequence[str], config: Mapping[str, Any], scratch: Path, profiles: Sequence[str] = ()
) -> tuple[Plan, dict[int, Job]]:
    """The pending jobs by their ids, and a plan that cannot harm the results.

    The plan's root is a mirror of the results under `scratch`, so sample jobs may run on it.
    """
    settings, config = load_settings(config), dict(config)
    for key in ("results", "shared_dataset"):
        if folder := getattr(settings, key):
            config[key] = str(_mirror(folder, scratch / key))
    quiet = options.OutputSettings(dryrun=True, log_level_override=logging.ERROR)
    triggers = {options.RerunTrigger.MTIME}  # as in profiles/default, which the API does not read
    try:
        with patch.dict(os.environ), SnakemakeApi(quiet) as api:
            loaded = api.workflow(
                _resources(profiles),
                options.ConfigSettings(config),
                snakefile=WORKFLOW / "Snakefile",
            )
            workflow = loaded._workflow  # the API hands out neither the DAG nor the globals
            _check_targets(targets, [rule.name for rule in workflow.rules])
            dag = loaded.dag(options.DAGSettings(targets=set(targets), rerun_triggers=triggers))
            unguarded = options.ExecutionSettings(lock=False, ignore_incomplete=True)
            dag.execute_workflow("dryrun", execution_settings=unguarded)
            return workflow.globals["study"].plan, pending_jobs(workflow.dag, with_finished=True)
    except WorkflowError as error:
        raise UserError(str(error)) from None
    except SystemExit as stop:
        raise UserError(str(stop).removeprefix("Error: ")) from None


def _resources(profiles: Sequence[str]) -> options.ResourceSettings:
    """As `cshapes run --profile ...` would set them."""
    if not profiles:
        return options.ResourceSettings(cores=CORES)
    with redirect_stderr(io.StringIO()) as said:
        try:
            _, given = parse_args([f"--profile={profile}" for profile in profiles])
        except SystemExit:
            raise UserError(
                f"--profile: {said.getvalue().strip().rpartition('error: ')[2]}"
            ) from None
    return options.ResourceSettings(
        cores=CORES,
        resources=given.resources,
        default_resources=given.default_resources,
        overwrite_resources=given.set_resources,
    )


def _mirror(folder: Path, mirror: Path) -> Path:
    """A link to each file, with the file's time. Writing one anew replaces only the link."""
    for parent, _, names in list(os.walk(folder, followlinks=True)):
        copy = mirror / Path(parent).relative_to(folder)
        copy.mkdir(parents=True, exist_ok=True)
        for name in names:
            with suppress(FileNotFoundError):  # a running job's scratch file, or a dead link
                seen = Path(parent, name).stat()
                (copy / name).symlink_to(Path(parent, name))
                times = seen.st_atime_ns, seen.st_mtime_ns
                os.utime(copy / name, ns=times, follow_symlinks=False)
    return mirror


def _check_targets(targets: Sequence[str], rules: Sequence[str]) -> None:
    for target in targets:
        if target not in rules:
            (nearest,) = difflib.get_close_matches(target, rules, n=1, cutoff=0)
            raise UserError(f"unknown target '{target}'; the nearest valid one is '{nearest}'")
