"""`python -m pipeline.workflow.jobs JOB LOG THREADS OUTPUT...`, with CSHAPES_STUDY set."""

import logging
import os
import pkgutil
import sys
from functools import partial
from pathlib import Path

from pipeline.errors import UserError
from pipeline.store.lease import follow_controller
from pipeline.store.progress import saved_since
from pipeline.store.timings import timed
from pipeline.workflow.engine.gpus import claim_gpu
from pipeline.workflow.engine.slurm import outlast_time_limit
from pipeline.workflow.jobs import JOBS
from pipeline.workflow.plan.study import FROZEN, Study
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger("pipeline")


def main(job: str, log_file: str, threads: str, output: str, *other_outputs: str) -> int:
    """The first output tells a job what to do."""
    _start_log(Path(log_file))
    os.environ["IGL_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = threads
    frozen = os.environ[FROZEN]
    log.debug("%s=%s %s", FROZEN, frozen, " ".join(sys.orig_argv))
    try:
        plan = Plan(Study.thaw(Path(frozen)))
        follow_controller(plan.root)
        claim_gpu()
        in_cache = "cache/" + output.rpartition("/cache/")[2]
        outlast_time_limit(partial(saved_since, plan.root, in_cache))
        with timed(plan.root, job, in_cache, int(threads)):
            pkgutil.resolve_name(f"{__package__}.{JOBS[job]}")(plan, in_cache, int(threads))
    except (UserError, OSError) as error:
        log.error("Error: %s", error)
        log.debug("Raised here:", exc_info=True)
        return 1
    except Exception:
        log.exception("The job failed")
        return 1
    log.debug("Done")
    return 0


def _start_log(path: Path) -> None:
    """Everything goes to the log, native libraries' output too; progress also to the terminal."""
    terminal = logging.StreamHandler(os.fdopen(os.dup(2), "w", errors="backslashreplace"))
    terminal.setLevel(logging.INFO)
    terminal.setFormatter(logging.Formatter(f"[{path.stem}] %(message)s"))
    with path.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.addHandler(terminal)
    log.setLevel(logging.DEBUG)


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # every file is closed, and unloading torch would take half a second
