"""`python -m pipeline.workflow.jobs JOB LOG THREADS OUTPUT [NAME=VALUE...]`."""

import gc
import logging
import os
import sys
from functools import partial
from pathlib import Path

from pipeline.errors import UserError
from pipeline.store.job_logs import start_log
from pipeline.store.lease import follow_controller
from pipeline.store.progress import saved_since
from pipeline.store.timings import timed
from pipeline.workflow.engine.gpus import claim_gpu, holds_gpu
from pipeline.workflow.engine.slurm import outlast_time_limit
from pipeline.workflow.jobs.imports import watch_imports
from pipeline.workflow.jobs.runner import run_job
from pipeline.workflow.plan.study import FROZEN, Study
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger("pipeline")


def main(job: str, log_file: str, threads: str, output: str, *pairs: str) -> int:
    """`output` is the first of the rule's, under the results folder. The pairs are wildcards."""
    given = dict(pair.split("=", 1) for pair in pairs)
    wildcards = {name: int(v) if name in ("seed", "last") else v for name, v in given.items()}
    start_log(Path(log_file))
    os.environ["IGL_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = threads
    frozen = os.environ[FROZEN]
    log.debug("%s=%s %s", FROZEN, frozen, " ".join(sys.orig_argv))
    try:
        plan = Plan(Study.thaw(Path(frozen)))
        follow_controller(plan.root)
        claim_gpu()
        watch_imports(plan)
        outlast_time_limit(partial(saved_since, plan.root, output))
        with timed(plan.root, job, output, int(threads), has_gpu=holds_gpu()):
            run_job(plan, job, output, int(threads), **wildcards)
    except (UserError, OSError) as error:
        log.error("%s", error)
        log.debug("Raised here:", exc_info=True)
        return 1
    except Exception as error:
        log.exception("%s: %s", type(error).__name__, error)
        return 1
    log.debug("Done")
    return 0


if __name__ == "__main__":
    gc.set_threshold(50_000)  # or importing torch would spend a second looking for garbage
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # every file is closed, and unloading torch would take half a second
