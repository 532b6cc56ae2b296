"""Looking at input folders by names alone."""

import os
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path

from pipeline.corpus.archives import Member

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif")
Entry = os.DirEntry[str] | Member
"""A file or folder, on disk or in a zip."""
_NAME = attrgetter("name")


def entries(folder: str | Path | Entry) -> list[Entry]:
    """What a folder holds, by name, less hidden files and the litter of archivers."""
    found: Iterable[Entry]
    found = folder.children.values() if isinstance(folder, Member) else os.scandir(folder)
    kept = [entry for entry in found if not entry.name.startswith((".", "__MACOSX"))]
    kept.sort(key=_NAME)
    return kept


def walk(folder: str | Path | Entry) -> Iterator[Entry]:
    """Every file under a folder."""
    for entry in entries(folder):
        if entry.is_dir():
            yield from walk(entry)
        elif entry.is_file():
            yield entry


def pictures(folder: str | Path) -> list[Entry]:
    return [entry for entry in walk(folder) if entry.name.lower().endswith(PICTURE_SUFFIXES)]


def under(root: Path, entry: Entry) -> str:
    """An entry's path from a folder or zip above it. pathlib is too slow for 52,000 objects."""
    return entry.path[len(str(root).rstrip("/")) + 1 :]


def is_zip(entry: Entry) -> bool:
    return entry.name.lower().endswith(".zip") and entry.is_file()


def as_text(name: str) -> str:
    """A file name that CSV and HDF5 can hold, even if its bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
