"""Snakemake's logger plug-in `cshapes`, which keeps the terminal for the view of a run.

Snakemake imports this package whatever workflow it runs, so it imports nothing of the pipeline.
"""

import logging
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

NEWS = (
    "Nothing to be done",
    "Creating conda environment",
    "Pulling singularity image",
    "Waiting at most",
    "Will exit after",
    "Terminating processes",
)
"""The starts of those of Snakemake's notes that explain a wait or an end."""
SAID_BY_THE_VIEW = (
    "Exiting because a job execution failed",
    "At least one job did not complete successfully",
    "returned non-zero exit status",
    "died with <Signals",
)


class LogHandler(LogHandlerBase):
    """Snakemake's log file still gets everything, as do dry runs and `--verbose`."""

    writes_to_file = has_filter = has_formatter = needs_rulegraph = False
    _runs_jobs = False

    @property
    def writes_to_stream(self) -> bool:
        """If not, Snakemake adds its own handler."""
        return not (self.common_settings.dryrun or self.common_settings.verbose)

    def handle(self, record: logging.LogRecord) -> bool:
        """Ahead of the filter, which drops this event under `--quiet`."""
        self._runs_jobs |= getattr(record, "event", None) == LogEvent.WORKFLOW_STARTED
        return super().handle(record)

    def emit(self, record: logging.LogRecord) -> None:
        if self.writes_to_stream and (not self._runs_jobs or self._matters(record)):
            print(self.format(record), file=sys.stderr, flush=True)

    def _matters(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event in (LogEvent.SHELLCMD, LogEvent.DEBUG_DAG):  # they come only on request
            return True
        if event == LogEvent.JOB_ERROR:
            return self.common_settings.show_failed_logs
        if record.levelno < logging.WARNING:
            return record.getMessage().startswith(NEWS)
        return not any(words in record.getMessage() for words in SAID_BY_THE_VIEW)
