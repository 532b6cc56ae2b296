"""Finding a file that a model names, which it often names wrongly."""

import errno
import functools
import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pipeline.formats.kinds import MESH_SUFFIXES

USUAL_FOLDERS = ("images", "../images", "textures", "../textures", "../materials/textures")
MOST_FOLDERS = 32
"""A search through more would have left the model's own folders."""
_BAD_NAME = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP)
"""The errors that a path causes by itself. Any other is the machine's fault."""
_SETTLED = 2.0
"""Seconds after which a further change to a folder is sure to give it another date."""


@dataclass(frozen=True)
class Listing:
    """What a folder holds. `spellings` has the name of each file and subfolder, by lower case."""

    spellings: Mapping[str, str]
    subfolders: list[str]
    has_model: bool

    @classmethod
    def of(cls, is_folder: Mapping[str, bool]) -> "Listing":
        names = sorted((name for name in is_folder if name != "__MACOSX"), reverse=True)
        shown = [name for name in names if not name.startswith(".")]
        return cls(
            spellings={name.lower(): name for name in names},
            subfolders=[name for name in shown if is_folder[name]],
            has_model=any(name.lower().endswith(MESH_SUFFIXES) for name in shown),
        )


class Finder:
    """Looks on disk. To look elsewhere, as in a zip, override `exists`, `listing` and `open`.

    `searched` gathers the folders in which a new file could change an answer.
    """

    def __init__(self) -> None:
        self.searched: set[Path] = set()

    def find(self, folder: Path, name: bytes | str) -> Path | None:
        """The file that `name` means from `folder`, whatever its slashes and letter case."""
        parts = name_parts(name)
        if not parts[-1]:
            return None
        found = (self._follow(start, route) for start, route in self._routes(folder, parts))
        return next(filter(None, found), None)

    def exists(self, path: Path, *, as_folder: bool) -> bool:
        try:
            return path.is_dir() if as_folder else path.is_file()
        except OSError as error:
            if error.errno in _BAD_NAME:
                return False
            raise

    def listing(self, folder: Path) -> Listing:
        status = folder.stat()
        if time.time() - status.st_mtime < _SETTLED:
            return _listing.__wrapped__(folder, ())
        return _listing(folder, (status.st_ino, status.st_ctime_ns))

    def open(self, path: Path) -> BinaryIO:
        return path.open("rb")

    def _routes(self, folder: Path, parts: list[str]) -> Iterator[tuple[Path, list[str]]]:
        """Exporters often write a path on the author's machine, so each of its ends is tried."""
        if not parts[0] and self.exists(whole := Path("/", *parts), as_folder=False):
            yield whole.parent, parts[-1:]
        for first in range(len(parts)):
            if not first or ".." not in parts[first:]:
                yield folder, parts[first:]
        for usual in USUAL_FOLDERS:
            yield folder, [*usual.split("/"), parts[-1]]
        nearby = [*self._own_folders(folder, folder), *self._own_folders(folder / "..", folder)]
        for ending in (parts[-2:], parts[-1:]):
            yield from ((start, ending) for start in nearby)

    def _own_folders(self, top: Path, home: Path) -> list[Path]:
        """`top` and the folders below it; none if one of them may be another model's."""
        folders = [top]
        for folder in folders:
            listing = self._listed(folder)
            is_anothers = listing.has_model and folder != home
            if is_anothers or len(folders) + len(listing.subfolders) > MOST_FOLDERS:
                return []
            skipped = home.name if folder == home / ".." else None
            folders += [folder / name for name in listing.subfolders if name != skipped]
        return folders

    def _follow(self, path: Path, route: list[str]) -> Path | None:
        for step, name in enumerate(route, 1):
            as_folder = step < len(route)
            if not self.exists(path / name, as_folder=as_folder):
                spelling = self._listed(path).spellings.get(name.lower())
                if not (spelling and self.exists(path / spelling, as_folder=as_folder)):
                    return None
                name = spelling
            path /= name
        return path

    def _listed(self, folder: Path) -> Listing:
        try:
            listing = self.listing(folder)
        except (PermissionError, FileNotFoundError):  # A guess may lead to someone else's folder.
            return Listing.of({})
        self.searched.add(folder)
        return listing


def name_parts(name: bytes | str) -> list[str]:
    return os.fsdecode(name).strip('"').replace("\\", "/").split("/")


@functools.lru_cache(maxsize=256)
def _listing(folder: Path, version: tuple[int, ...]) -> Listing:
    """Remembered, since thousands of models may share a folder."""
    with os.scandir(folder) as entries:
        return Listing.of({entry.name: entry.is_dir() for entry in entries})
