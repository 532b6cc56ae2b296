"""An object of a corpus as files that can be read, on disk or in a zip."""

import errno
import functools
import io
import posixpath
import shutil
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from pipeline.corpus.archives import open_zip, safe_files
from pipeline.corpus.files import as_text
from pipeline.corpus.memory import status
from pipeline.corpus.sources import MeshFile
from pipeline.errors import MeshError, UserError
from pipeline.formats import limits
from pipeline.formats.companions import files_read
from pipeline.formats.finding import Finder, Listing

_SMALL_FILE_BYTES = 1 << 23


@contextmanager
def opened(path: Path, found: MeshFile) -> Iterator[tuple[Path, str]]:
    """The file of the object listed at `path`, and the axes to give `load_mesh` as `up`.

    A zipped mesh is unpacked into a temporary folder, with just the files that it reads.
    """
    if not found.member:
        path.lstat()  # A listed file that is gone means a lost disk, and not a bad mesh.
        yield path, found.axes
        return
    with tempfile.TemporaryDirectory(prefix="cshapes-") as folder:
        with reading(path, found) as (model, finder):
            geometry, appearance, _ = files_read(model, finder)
            _unpack(cast(_ZipFinder, finder), [*geometry, *appearance], Path(folder))
        yield Path(folder, model), found.axes


@contextmanager
def reading(path: Path, found: MeshFile) -> Iterator[tuple[Path, Finder]]:
    """The object's file, and the finder that opens it and its companions where they lie."""
    if not found.member:
        yield path, Finder()
        return
    archive = zip_of(path, found)
    finder = _zip_finder(archive, status(archive))
    if not finder.exists(Path(found.member), as_folder=False):
        raise UserError(f"meshes: {archive} has changed since the study started")
    try:
        yield Path(found.member), finder
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise _damaged(path) from None


def zip_of(path: Path, found: MeshFile) -> Path:
    return path.parents[found.member.count("/")]


class _ZipFinder(Finder):
    """Looks in an open zip, by paths from its root."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._zip = open_zip(path)
        self._files = safe_files(self._zip)
        folders: dict[str, dict[str, bool]] = defaultdict(dict)
        for file in self._files:
            name = file
            while name:
                above, _, own = name.rpartition("/")
                folders[above or "."][own] = name != file
                name = above
        self._folders = dict(folders)
        self._listings: dict[str, Listing] = {}

    def exists(self, path: Path, *, as_folder: bool) -> bool:
        return _key(path) in (self._folders if as_folder else self._files)

    def listing(self, folder: Path) -> Listing:
        self.searched.clear()  # Nothing can turn up in a zip, and this finder serves many models.
        if (key := _key(folder)) not in self._listings:
            self._listings[key] = Listing.of(self._folders.get(key, {}))
        return self._listings[key]

    def open(self, path: Path) -> BinaryIO:
        limits.check_file_size(self.size(path))
        member = self._files[_key(path)]
        if member.file_size <= _SMALL_FILE_BYTES:
            return io.BytesIO(_inflated(self._zip, member))
        return cast(BinaryIO, self._zip.open(member))

    def size(self, path: Path) -> int:
        """As the zip declares it, which is where zipfile stops."""
        return self._files[_key(path)].file_size


@functools.lru_cache(maxsize=2)
def _zip_finder(path: Path, version: object) -> _ZipFinder:
    """A shard's objects share a zip, and reading its directory can take seconds."""
    return _ZipFinder(path)


@functools.lru_cache(maxsize=16)
def _inflated(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A model is searched for its companions, and then read again to be hashed or unpacked."""
    return archive.read(member)


def _unpack(finder: _ZipFinder, files: list[Path], folder: Path) -> None:
    limits.check_unpacked_size(sum(map(finder.size, files)))
    for file in files:
        target = folder / _key(file)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with finder.open(file) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        except OSError as error:
            if error.errno in (errno.EEXIST, errno.EISDIR, errno.ENAMETOOLONG, errno.ENOTDIR):
                raise _damaged(target) from None
            raise


def _key(path: Path) -> str:
    return posixpath.normpath(path.as_posix())


def _damaged(path: Path) -> MeshError:
    return MeshError(f"{as_text(path.name)} is damaged in its zip file, or a file that it reads is")
