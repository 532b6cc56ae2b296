"""The record of what the workflow wrote. Nothing else is ever deleted or replaced.

A journal is a file of lines, each with a path under the results folder and a digest of what was
put there. The line is written first, so a killed job leaves no file unrecorded.
"""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FOLDER = "cache/journals"
ANYTHING = "*"
"""The digest of a scratch file, whose name nobody else would choose."""
SAMPLE = 1 << 22
"""Bytes from each end of a file that go into its digest, beside its size."""
_OPEN: list[tuple[Path, Path]] = []


@contextmanager
def recording(root: Path, journal: str) -> Iterator[None]:
    """Record in this journal what is written under `root`. The innermost that applies is used."""
    _OPEN.append((root, root / journal))
    try:
        yield
    finally:
        _OPEN.pop()
    if entries := read_journals([root / journal]):  # forget the files that are gone
        kept = [
            (name, d) for name in entries if os.path.lexists(root / name) for d in entries[name]
        ]
        shorter = root / f"{journal}~"
        shorter.write_text("".join(map(_line, kept)), encoding="ascii")
        shorter.replace(root / journal)


def record(path: Path, digest: str) -> None:
    """Say what is about to be put at `path`. Outside a workflow this does nothing."""
    for root, journal in reversed(_OPEN):
        if path.is_relative_to(root):
            journal.parent.mkdir(parents=True, exist_ok=True)
            with journal.open("a", encoding="ascii") as file:
                file.write(_line((str(path.relative_to(root)), digest)))
            return


def digest_of(path: Path) -> str:
    """It tells our file from an edited one or another of its name, and survives a copy."""
    if path.is_symlink():
        return hashlib.sha256(os.fsencode(path.readlink())).hexdigest()[:16]
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(SAMPLE)
        file.seek(max(len(head), size - SAMPLE))
        return hashlib.sha256(b"%d %b%b" % (size, head, file.read())).hexdigest()[:16]


def read_journals(journals: Iterable[Path]) -> dict[str, set[str]]:
    """The digests that each path has had."""
    entries = defaultdict(set)
    for journal in journals:
        for line in journal.read_bytes().splitlines() if journal.is_file() else ():
            with suppress(
                ValueError, TypeError, AttributeError
            ):  # cut short by a kill or a full disk
                name, digest = json.loads(line)
                if not name.startswith("/") and ".." not in name.split("/"):
                    entries[name].add(digest)
    return dict(entries)


class Written:
    """The files that some journals show, by default those of the cache."""

    def __init__(self, root: Path, journals: Iterable[Path] | None = None) -> None:
        self.root = root
        self.entries = read_journals((root / FOLDER).glob("*") if journals is None else journals)

    def __contains__(self, path: Path) -> bool:
        """Whether the workflow wrote this file, as it is now."""
        digests = self.entries.get(str(path.relative_to(self.root)))
        if not digests or not (path.is_symlink() or path.is_file()):
            return False
        return ANYTHING in digests or digest_of(path) in digests

    @property
    def paths(self) -> list[Path]:
        """Those that still exist, edited or not."""
        return [self.root / name for name in self.entries if os.path.lexists(self.root / name)]


def drop_spent_journals(root: Path) -> None:
    """Those of the cache of whose files none is left."""
    for journal in (root / FOLDER).glob("*"):
        if (written := Written(root, [journal])).entries and not written.paths:
            journal.unlink()


def _line(entry: tuple[str, str]) -> str:
    return f"\n{json.dumps(entry)}"
