"""What happens around Snakemake's own run of the jobs.

Snakemake's hooks come too late for this: `onstart` follows the choice of jobs, and is left out
when there are none. So this module stands in for `Workflow.execute`. Whatever merely reads the
Snakefile, such as a dry run, `--dag` or `--lint`, writes nothing.
"""

import logging
import os
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from pipeline.errors import plain_errors
from pipeline.store import journal
from pipeline.store.lease import CONTROLLER, leased
from pipeline.workflow.adoption.results import released_results
from pipeline.workflow.engine.following import following
from pipeline.workflow.engine.sharing import link_shared_shards
from pipeline.workflow.engine.upkeep import settle
from pipeline.workflow.plan import skips
from pipeline.workflow.plan.datasets import STAGES
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)


def take_over(workflow: Any, plan: Plan, spelled: Callable[[str], str]) -> None:
    """`spelled` gives a file of the plan as the rules name it."""
    execute = workflow.execute

    def session(executor_plugin: Any, **arguments: Any) -> None:
        run = partial(execute, executor_plugin, **arguments)
        asked, kind = workflow.dag_settings, executor_plugin.common_settings
        with plain_errors():
            retries = {spelled(plan.retry_mark(s)) for s in _unfinished(plan, asked.targets)}
            if released_results(plan.root):
                log.warning("An earlier release worked here. Jobs take over what is still right.")
            if kind.dryrun_exec or kind.touch_exec:
                workflow.dag_settings = replace(asked, forcerun={*asked.forcerun, *retries})
                run()
            else:
                _run_for_real(workflow, plan, retries, run)
            log.warning("\n".join(skips.summary(plan)))

    workflow.execute = session


def _unfinished(plan: Plan, targets: Collection[str]) -> list[str]:
    """The shards to try again. Neither a lack of Blender nor a read-only dataset stops a run."""
    shards = plan.datasets.files(STAGES if find_spec("bpy") else plan.stages_for(targets))
    gaps = skips.gaps_in(plan, shards)
    return [shard for shard in gaps if os.access(plan.shard_home(shard).parents[1], os.W_OK)]


def _run_for_real(workflow: Any, plan: Plan, retries: set[str], run: Callable[[], Any]) -> None:
    asked = workflow.dag_settings
    workflow.execution_settings.no_hooks = False  # `onstart` guards the user's files
    with (
        leased(plan.root) as token,
        journal.recording(plan.root, f"{journal.FOLDER}/controller"),
        following(workflow, plan, token),
    ):
        os.environ[CONTROLLER] = token
        link_shared_shards(plan)
        settle(plan)
        if retries:  # Which other jobs are needed depends on how these end.
            log.warning("Trying again the objects that did not finish in %d shards.", len(retries))
            workflow.dag_settings = type(asked)(
                targets=retries, forcerun=retries, rerun_triggers=asked.rerun_triggers
            )
            run()
            workflow.dag_settings = asked
            settle(plan)
        run()
        plan.study.freeze()  # if there was no job, so that `clean` knows these settings
