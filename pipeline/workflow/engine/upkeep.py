"""What the controller does to a results folder before it asks which jobs are needed."""

import logging
import shutil
from functools import partial
from itertools import chain
from pathlib import Path

from pipeline.settings.fingerprint import fingerprint
from pipeline.store import shown
from pipeline.store.journal import Written, digest_of, record
from pipeline.store.progress import progress_folder
from pipeline.workflow.adoption.results import released_results
from pipeline.workflow.plan import skips
from pipeline.workflow.plan.stamps import stamp_holds
from pipeline.workflow.plan.study import FROZEN
from pipeline.workflow.plan.targets import Plan

log = logging.getLogger(__name__)


def settle(plan: Plan) -> None:
    """After this, whatever lies under a name of the plan's is right."""
    released = released_results(plan.root)
    shown.keep_aside(plan.root, sorted(filter(Path.exists, set(chain(*released.values())))))
    for stamp in released:
        stamp.unlink()
    shown.settle(plan.root, plan.stamps(), partial(stamp_holds, plan))
    if outdated := skips.outdated(plan):
        log.warning("Made without objects that are built now: %d runs and analyses", len(outdated))
        written = Written(plan.root)
        for made in outdated:
            _retire(plan, made, written)


def make_way(plan: Plan, outputs: list[str], logs: list[str]) -> None:
    """Snakemake deletes these before their jobs start. None of them may be a user's file."""
    shown.refuse_to_replace(list(filter(_is_foreign_log, (plan.root / file for file in logs))))
    shown.make_way(plan.root, [plan.root / o for o in outputs if not o.startswith("cache/")])


def _is_foreign_log(path: Path) -> bool:
    """A job's log starts with the command that repeats the job."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        start = file.read(1 << 12)
    return bool(start) and FROZEN.encode() not in start


def _retire(plan: Plan, made: str, written: Written) -> None:
    """Rename it after its gaps. The next run copies the exposures that those did not touch."""
    path, gaps = plan.root / made, plan.root / skips.gaps_file(made)
    shaping = fingerprint(made, skips.read_gaps(gaps), gaps.stat().st_mtime_ns)
    place = path.with_name(f"{path.name.rpartition('-')[0]}-{shaping}{_suffix(path)}")
    for run_seed in (r for r in plan.every_run_seed if r.folder == made):
        for output in run_seed.all_checkpoints + run_seed.all_scores:
            shutil.rmtree(progress_folder(plan.root, output), ignore_errors=True)
    for file in (path, *path.rglob("*")):
        if file in written:
            record(place / file.relative_to(path), digest_of(file))
    if path.exists():
        path.rename(place)
    gaps.unlink(missing_ok=True)


def _suffix(path: Path) -> str:
    return "" if path.is_dir() else path.suffix
