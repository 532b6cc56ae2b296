"""What a run prints, and what `cshapes status` says of it, through real commands."""

import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

from pipeline.progress import last_progress, progress
from pipeline.store.job_logs import ComingLog, error_in, warnings_in
from pipeline.store.lease import leased
from pipeline.store.status import Failure, Stage, Status, read_status, write_status
from pipeline.workflow.engine.view import closing_lines

BROKEN = """
from pipeline import FineTuning


class Broken(FineTuning):
    def learn(self, exposure):
        raise KeyError("[bold]no such thing")
"""
OWN = {
    "runs": {"mine": {"like": "sdfnet-vc-points-single", "method": "broken:Broken"}},
    "figures": {"own": {"curves": {"Mine": "mine"}, "metrics": ["fscore@20"]}},
}


def test_a_run_prints_a_few_plain_lines_and_keeps_the_full_log(workshop):
    output = workshop.run("clouds", "--config", "seeds=2")
    assert re.search(r"clouds: finished, 4 of 4 jobs done", output)
    assert len(output) < 2000 and "cache/" not in output and "\x1b" not in output
    assert "rule train:" in Path(read_status(workshop.results).log).read_text()
    assert re.search(r"Training .* 1 of 1", workshop.cshapes("status"))


def test_verbose_and_dry_runs_show_snakemakes_own_words(workshop):
    more = "clouds", "--config", "seeds=2"
    assert "rule train:" in workshop.run("-n", *more)
    assert "digraph" in workshop.run("--dag", "dot", *more)
    assert "output_file" in workshop.run("--summary", *more)
    assert "No rule to produce cloud" in workshop.run("cloud", ok=False)
    assert "No rule to produce cloud" in workshop.cshapes("status")
    assert "rule train:" in workshop.run("--verbose", *more)


def test_a_quiet_run_is_still_followed(workshop):
    assert "jobs done" not in workshop.run("clouds", "--quiet", "all", "--config", "seeds=2")
    assert "clouds: finished, 4 of 4 jobs done" in workshop.cshapes("status")


def test_a_failure_is_shown_once_with_its_cause_and_its_log(workshop):
    workshop.write("broken.py", BROKEN)
    workshop.configure(**OWN)
    for output in (workshop.run("own", ok=False), workshop.cshapes("status")):
        cause = re.escape("KeyError: '[bold]no such thing'")
        (log,) = re.findall(rf"Failed: train mine, seed 0\n  {cause}\n  Log: (.*)", output)
        assert "Traceback" in Path(log).read_text() and "Traceback" not in output
        assert "own: failed, " in output and "exit status" not in output


def test_status_knows_that_a_run_was_killed(workshop):
    workshop.run("clouds", "--config", "seeds=2", ok=False, kill_after=25)
    output = workshop.cshapes("status")
    assert "clouds: stopped, " in output and re.search("[0-3] of 4 jobs done", output)
    assert "running" not in output


def test_status_before_any_run(empty_workshop):
    assert "no run has started in" in empty_workshop.cshapes("status", ok=False)


def test_a_run_is_live_while_its_own_controller_holds_the_folder(tmp_path):
    with leased(tmp_path) as token:
        written = Status(token, "fig4", "", "running", stages=[Stage("Training", 1, 2, 5)])
        write_status(tmp_path, written)
        assert read_status(tmp_path) == written
    with leased(tmp_path):
        assert read_status(tmp_path).state == "stopped"


def test_a_terminal_gets_one_view_that_is_redrawn(workshop):
    next(workshop.results.glob("figures/table3.tex")).unlink()
    ours, theirs = pty.openpty()
    command = [Path(sys.executable).with_name("cshapes"), "run", "--cores", "1", "table3"]
    plain = {"PATH", "PYTHONPATH", "PYTHONPYCACHEPREFIX", "XDG_CACHE_HOME"} & os.environ.keys()
    environment = {name: os.environ[name] for name in plain} | {"TERM": "xterm"}
    subprocess.run(command, cwd=workshop.folder, env=environment, stderr=theirs, check=True)
    os.close(theirs)
    with os.fdopen(ours, "rb") as terminal:
        shown = terminal.read1(1 << 16).decode()
    assert re.search(r"Figures .*━.* 0 of 1", shown) and "\x1b[2K" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")  # the cursor is back


def test_many_failures_are_told_by_their_causes():
    failures = [Failure(f"job {n}", "full" if n else "no GPU", f"{n}.log") for n in range(500)]
    lines = list(closing_lines(Status("", "", "all.log", "failed", failures=failures)))
    assert lines[:3] == [
        "Failed: job 0\n  no GPU\n  Log: 0.log",
        "Failed: job 1\n  full\n  Log: 1.log",
        "498 more failed.",
    ]


def test_the_log_of_an_earlier_attempt_is_not_taken_for_a_queued_jobs(tmp_path):
    (path := tmp_path / "job.log").write_text("old")
    os.utime(path, (1, 1))
    log = ComingLog(path)
    assert log.read() is None
    path.write_text("a new one")
    assert (log.read(), log.read(3)) == ("a new one", "one")


def test_what_a_job_logs_can_be_read_back(tmp_path, caplog):
    caplog.set_level("DEBUG")
    list(progress(range(3), 3, "exposure 12, train"))
    assert last_progress(caplog.text) == (12, 1)

    script = f"""
import logging, pathlib
from pipeline.store.job_logs import start_log
start_log(pathlib.Path({json.dumps(str(tmp_path / "job.log"))}))
log = logging.getLogger("pipeline.test")
log.warning("Skipped %s", "one")
print("Error: from a native library", flush=True)
log.error("two\\nlines")
log.debug("Raised here:")
"""
    by_hand = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    text = (tmp_path / "job.log").read_text()
    assert (warnings_in(text), error_in(text)) == (["Skipped one"], "two\nlines")
    assert "[job] Error: two" in by_hand.stderr
