"""What every job does around its own work: keep a journal, and say what it had to do without."""

import json
import pkgutil
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from pipeline.errors import UserError
from pipeline.settings.fingerprint import fingerprint
from pipeline.store import journal, shown
from pipeline.store.atomic import write_text
from pipeline.workflow.adoption.runs import adopt_run
from pipeline.workflow.jobs import JOBS
from pipeline.workflow.plan import skips
from pipeline.workflow.plan.stamps import stamp_text
from pipeline.workflow.plan.targets import Plan

MEANWHILE = "Another study has built skipped objects meanwhile; run again to take them in."


def run_job(plan: Plan, kind: str, output: str, threads: int, **wildcards: Any) -> None:
    """`output` is the job's first, as the plan names it."""

    def work() -> None:
        pkgutil.resolve_name(f"{__package__}.{JOBS[kind]}")(plan, output, threads, **wildcards)

    is_shown = kind in ("objects", "scores", "figure", "report")
    name = shown.journal_of(output) if is_shown else f"{journal.FOLDER}/{fingerprint(output)}"
    shared = plan.study.settings.shared_dataset if kind in ("shard", "retry") else None
    with ExitStack() as journals:
        for root in sorted({plan.root, shared or plan.root}):  # one may lie inside the other
            journals.enter_context(journal.recording(root, name))
        if is_shown:
            _show(plan, output, wildcards.get("figure"), work)
        elif kind in ("train", "evaluate"):
            run_seed = plan.run_seed(plan.runs[wildcards["run"]], wildcards["seed"])
            _note_gaps(plan, run_seed.folder, skips.shards_behind(run_seed))
            if not (kind == "train" and adopt_run(plan, run_seed, wildcards["last"])):
                work()
        elif kind == "benchmark":
            job = plan.benchmark.jobs[output]
            for made in (job.folder, *(run_seed.folder for run_seed in job.candidates.values())):
                _note_gaps(plan, made, skips.shards_behind(job.any_run))
            work()
        elif kind == "analyse":
            _note_gaps(plan, output, skips.shards_behind_analysis(plan, output))
            work()
        else:
            work()
        if kind in ("backgrounds", "images", "weights"):
            plan.study.check_unchanged()  # Snakemake deletes the output of a job that fails


def _show(plan: Plan, stamp: str, figure: str | None, work: Callable[[], None]) -> None:
    text = stamp_text(plan, stamp, figure)
    if skips.outdated(plan):
        raise UserError(MEANWHILE)
    work()
    write_text(plan.root / stamp, text)


def _note_gaps(plan: Plan, made: str, shards: list[str]) -> None:
    file = plan.root / skips.gaps_file(made)
    if not skips.are_still_skipped(plan, known := skips.read_gaps(file)):
        raise UserError(MEANWHILE)
    if gaps := known | skips.gaps_in(plan, shards):
        write_text(file, json.dumps(gaps))
