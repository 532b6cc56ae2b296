"""The results that have fixed names: tables, figures and the report. Each is current, or gone.

The job that writes some of them ends with a stamp, which is named after all that shapes them, and
keeps a journal of the same name. Results that are out of date go into the cache with both, and
come back when their settings do.
"""

import logging
import os
import shutil
import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from pipeline.errors import UserError
from pipeline.store.atomic import move
from pipeline.store.journal import Written

log = logging.getLogger(__name__)
STAMPS, WITHDRAWN = "cache/stamps", "cache/withdrawn"
JOURNALS = ".journals"
"""Outside the cache, so that deleting that leaves the results known."""
KEPT = "outdated"
"""The folder for results that a user has edited, or that no journal vouches for."""


def journal_of(stamp: str) -> str:
    return f"{JOURNALS}/{Path(stamp).name}"


def settle(root: Path, stamps: Collection[str], still_holds: Callable[[Path], bool]) -> None:
    """Leave in sight just the results of these stamps, where what the stamp says still holds."""
    withdrawn = []
    for journal in sorted((root / JOURNALS).glob("*[!~]")):
        stamp = f"{STAMPS}/{journal.name}"
        if not (stamp in stamps and (root / stamp).exists() and still_holds(root / stamp)):
            withdrawn += _withdraw(root, stamp)
    for stamp in stamps:
        stored = _store_of(root, stamp) / stamp
        if stored.exists() and still_holds(stored):
            _restore(root, stamp)
    if gone := sorted(str(path.relative_to(root)) for path in withdrawn if not path.exists()):
        log.warning("Withdrawn, since they are out of date: %s", ", ".join(gone))


def make_way(root: Path, paths: Iterable[Path]) -> None:
    """Before these results are written: refuse if one is a user's file, and keep edited ones."""
    written = Written(root, (root / JOURNALS).glob("*"))
    others = [path for path in paths if os.path.lexists(path) and path not in written]
    refuse_to_replace(sorted(set(others) - set(written.paths)))
    keep_aside(root, others)


def refuse_to_replace(paths: Collection[Path]) -> None:
    if paths:
        raise UserError(
            f"results: the workflow did not write {', '.join(map(str, paths))}, and will not "
            f"replace {'them' if len(paths) > 1 else 'it'}. Move that away, or name another folder."
        )


def keep_aside(root: Path, paths: Collection[Path]) -> None:
    """Take results out of sight without recording them, so that `clean` leaves them alone."""
    folder = root / KEPT / time.strftime("%Y-%m-%d-%H%M%S")
    for path in paths:
        place = folder / path.relative_to(root)
        while os.path.lexists(place):
            place = place.with_name(f"_{place.name}")
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, place)
    if paths:
        names = ", ".join(str(path.relative_to(root)) for path in paths)
        log.warning("Moved to %s, as edited or from an earlier release: %s", folder, names)


def _store_of(root: Path, stamp: str) -> Path:
    return root / WITHDRAWN / Path(stamp).name


def _withdraw(root: Path, stamp: str) -> list[Path]:
    """The stamp goes first and the journal last, so that the next run finishes a killed move."""
    journal, store = root / journal_of(stamp), _store_of(root, stamp)
    written = Written(root, [journal])
    paths = sorted(written.paths, key=lambda path: path != root / stamp)
    if not (root / stamp).exists():  # its job did not finish, so there is nothing to bring back
        (store / stamp).unlink(missing_ok=True)
    for path in paths:
        if path in written:
            move(path, store / path.relative_to(root))
        else:
            keep_aside(root, [path])
    move(journal, store / journal_of(stamp))
    return [path for path in paths if path != root / stamp]


def _restore(root: Path, stamp: str) -> None:
    """The same in reverse, unless another file has taken the place of one."""
    store = _store_of(root, stamp)
    written = Written(store, [store / journal_of(stamp)])
    names = [str(path.relative_to(store)) for path in written.paths if path in written]
    if stamp in names and not any(os.path.lexists(root / name) for name in names):
        for name in (journal_of(stamp), *sorted(names, key=lambda name: name == stamp)):
            move(store / name, root / name)
