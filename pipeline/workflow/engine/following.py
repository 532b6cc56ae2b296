"""Following a run by the events of Snakemake's logger interface.

A plug-in hears them late and in another thread, where it could not read the DAG. So the plug-in
only keeps the terminal clear, and this handler listens beside it.
"""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from textwrap import shorten
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from pipeline.store.job_logs import FOLLOWED
from pipeline.store.status import Failure, Status, write_status
from pipeline.workflow.engine.board import Board
from pipeline.workflow.engine.pending import pending_jobs
from pipeline.workflow.engine.view import View, describe
from pipeline.workflow.plan.targets import Plan

EFFORT = 0.02
"""The share of its time that the controller spends on updates, at most."""
TICK = "tick"
INTERRUPTED = "Terminating processes on user request", "Will exit after finishing"


@contextmanager
def following(workflow: Any, plan: Plan, token: str) -> Iterator[None]:
    """Show the runs of jobs within, and keep the record that `cshapes status` reads."""
    follower, ended = Follower(workflow, plan, token), threading.Event()
    os.environ[FOLLOWED] = "" if workflow.output_settings.verbose else "1"

    def keep_updating() -> None:
        taken = 0.0
        while not ended.wait(min(max(1, taken / EFFORT), 30)):
            start = time.monotonic()
            follower.handle(logging.makeLogRecord({"event": TICK}))
            taken = time.monotonic() - start

    updates = threading.Thread(target=keep_updating, daemon=True)
    follower.save()
    logger.addHandler(follower)
    updates.start()
    try:
        yield
    finally:
        ended.set()
        updates.join()
        logger.removeHandler(follower)
        follower.end(sys.exception())


class Follower(logging.Handler):
    def __init__(self, workflow: Any, plan: Plan, token: str) -> None:
        super().__init__()
        self.workflow, self.plan = workflow, plan
        targets = " ".join(sorted(map(str, workflow.dag_settings.targets))) or "figures"
        logs = ", ".join(workflow.logger_manager.get_logfile())
        self.status = Status(token, shorten(targets, 40, placeholder=" ..."), logs)
        self.view = View(workflow.output_settings)
        self.board: Board | None = None
        self._has_run_jobs = self._is_interrupted = False
        self._last_error = ""
        self._last_word = f"The results are in {plan.root}."

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._hear(getattr(record, "event", None), vars(record))
        except Exception:  # A fault here must not end weeks of work.
            self.handleError(record)

    def _hear(self, event: str | None, facts: dict[str, Any]) -> None:
        if event == LogEvent.RUN_INFO:
            scheduler = self.workflow.scheduler
            scheduler.print_progress = True  # or `--quiet` would hide from us that jobs end
            self.board = Board(
                self.plan, pending_jobs(self.workflow.dag), scheduler.global_resources
            )
            self.status.state = "running"
            self.save()
        elif str(facts["msg"]).startswith(INTERRUPTED):
            self._is_interrupted = True
        elif event == LogEvent.ERROR:
            self._last_error = facts["msg"]
        elif event == TICK:
            self._show()
        elif self.board:
            self._hear_of_jobs(self.board, event, facts)

    def _hear_of_jobs(self, board: Board, event: str | None, facts: dict[str, Any]) -> None:
        if event == LogEvent.JOB_INFO:
            if failure := board.submit(facts["jobid"], facts["log"]):
                self.view.say_some("retries", f"Trying again: {failure.name}", "yellow")
            if not self._has_run_jobs:
                self._has_run_jobs = True
                self._show()
            if facts["rule_msg"] and not facts["shellcmd"]:
                self._last_word = facts["rule_msg"]
        elif event == LogEvent.JOB_FINISHED:
            for warning in board.finish(facts["job_id"]):
                self.view.say_some("warnings", warning, "yellow")
        elif event == LogEvent.JOB_ERROR and not self._is_interrupted:
            failure = board.fail(facts["jobid"], facts["rule_msg"], facts["log"])
            self.view.say_some("failures", describe(failure), "red")

    def _show(self) -> None:
        self.save()
        self.view.show(self.status)

    def save(self) -> None:
        self.status.updated = time.time()
        if self.board:
            self.board.update(self.status)
        with suppress(OSError):  # such as a full disk, which the jobs will report
            write_status(self.plan.root, self.status)

    def end(self, error: BaseException | None) -> None:
        if self._is_interrupted or isinstance(error, KeyboardInterrupt):
            self.status.state = "stopped"
        else:
            self.status.state = "failed" if error else "finished"
        self.save()
        self.view.close()
        if self._has_run_jobs:
            self.view.sum_up(self.status, self._last_word)
        if self.status.state == "failed" and not self.status.failures:  # Snakemake prints this one
            self.status.failures = [Failure("the workflow", self._last_error or str(error), "")]
            self.board = None
            self.save()
