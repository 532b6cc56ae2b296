"""A run's status as people read it: a live view on a terminal, and a few lines elsewhere."""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from pipeline.store.status import Failure, Status
from pipeline.units import as_time

MOST = 8
"""Of running jobs, failures or warnings that are shown."""
SILENCE = 1800
"""The most seconds between plain lines."""


def headline(status: Status) -> str:
    done, total = sum(s.done for s in status.stages), sum(s.total for s in status.stages)
    jobs = f"{done:,} of {total:,} jobs done in {as_time(status.updated - status.started)}"
    left = f"{'roughly' if status.is_rough else 'about'} {as_time(status.seconds_left)} left"
    state = {"starting": "finding the jobs to run", "running": ""}.get(status.state, status.state)
    facts = [state, jobs * bool(total), left * (done < total)]
    return f"{status.targets}: {', '.join(filter(None, facts))}"


def overview(status: Status) -> Group:
    stages, jobs = Table.grid(padding=(0, 2)), Table.grid(padding=(0, 2))
    for name, done, running, total in status.stages:
        bar = ProgressBar(total, done, width=24, complete_style="blue", finished_style="green")
        busy = f"{running} running" * (running > 0 and status.is_live)
        stages.add_row(f"  {name}", bar, Text(f"{done:,} of {total:,}", justify="right"), busy)
    jobs.add_column(no_wrap=True, max_width=56)
    for job in status.running[:MOST] if status.is_live else ():
        times = f"{as_time(job.seconds)}, {as_time(job.seconds_left)} left"
        jobs.add_row(Text(f"  {job.name}"), Text(times, style="dim", no_wrap=True))
    counts = {"more running": len(status.running) - MOST, "queued": status.queued}
    counts = (counts if status.is_live else {}) | {"failed": len(status.failures)}
    others = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count > 0)
    rest = [Text(f"  {others}")] if others else []
    return Group(Text(headline(status), style="bold"), stages, jobs, *rest)


def describe(failure: Failure) -> str:
    lines = [*failure.cause.splitlines(), *[f"Log: {failure.log}"] * bool(failure.log)]
    return "\n  ".join([f"Failed: {failure.name}", *lines])


def closing_lines(status: Status) -> Iterator[str]:
    """The failures, one for each cause, and what to do next."""
    causes = list({failure.cause: failure for failure in reversed(status.failures)}.values())[::-1]
    yield from map(describe, causes[:MOST])
    if others := len(status.failures) - len(causes[:MOST]):
        yield f"{others:,} more failed."
    if status.state in ("failed", "stopped"):
        yield f"Snakemake's log: {status.log}"
        yield "The same command goes on from here."


class View:
    """What the controller prints."""

    def __init__(self, options: Any) -> None:
        """`options` are Snakemake's output settings."""
        quiet = {level.name for level in options.quiet or ()}
        self._console = Console(stderr=True, quiet="ALL" in quiet, no_color=options.nocolor or None)
        self._shows_progress = "PROGRESS" not in quiet
        self._redraws = self._console.is_interactive and not options.verbose
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._tenth, self._printed = -1, time.time()
        self._said = defaultdict[str, set[str]](set)

    def show(self, status: Status) -> None:
        if not self._shows_progress:
            return
        if self._redraws:
            self._live.start()
            self._live.update(overview(status), refresh=True)
            return
        taken = status.updated - status.started
        tenth = int(10 * taken / (taken + status.seconds_left + 1))
        if status.stages and (tenth > self._tenth or status.updated > self._printed + SILENCE):
            self._tenth, self._printed = max(tenth, self._tenth), status.updated
            unfinished = [stage for stage in status.stages if stage.done < stage.total]
            busy = [stage for stage in unfinished if stage.running] or unfinished[:1]
            counts = "".join(f" {s.name}: {s.done:,} of {s.total:,}." for s in busy)
            self.say(f"[{time.strftime('%H:%M:%S')}] {headline(status)}.{counts}")

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(text, style=style), soft_wrap=True)

    def say_some(self, kind: str, text: str, style: str) -> None:
        """Only the first few different ones of each kind."""
        said = self._said[kind]
        if text not in said and len(said) <= MOST:
            said.add(text)
            self.say(text if len(said) <= MOST else f"Further {kind} are only logged.", style)

    def close(self) -> None:
        self._live.stop()

    def sum_up(self, status: Status, on_success: str) -> None:
        self.say(f"{headline(status)}.", "bold")
        # Where jobs were retried, the failures that stand above are not all final.
        said = () if self._said["retries"] else self._said["failures"]
        for line in [on_success] if status.state == "finished" else closing_lines(status):
            if line not in said:
                self.say(line)
