"""Looking at input folders by names, sizes and times alone."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pipeline.settings.fingerprint import fingerprint

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif")


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """What a folder holds, by name, less hidden files and the litter of archivers."""
    with os.scandir(folder) as found:
        kept = [entry for entry in found if not entry.name.startswith((".", "__MACOSX"))]
    return sorted(kept, key=lambda entry: entry.name)


def walk(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    """Every file under a folder."""
    for entry in entries(folder):
        if entry.is_dir():
            yield from walk(entry.path)
        elif entry.is_file():
            yield entry


def pictures(folder: str | Path) -> list[os.DirEntry[str]]:
    return [entry for entry in walk(folder) if entry.name.lower().endswith(PICTURE_SUFFIXES)]


def stamp(files: Iterable[os.DirEntry[str] | Path]) -> str:
    """A hash that changes when one of the files is edited, and not when they are moved."""
    seen = [(file.name, file.stat()) for file in files if file.is_file()]
    return fingerprint([(name, info.st_size, info.st_mtime_ns) for name, info in seen])


def as_text(name: str) -> str:
    """A file name that CSV and HDF5 can hold, even if its bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
