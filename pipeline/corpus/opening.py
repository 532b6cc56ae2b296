"""An object of a corpus as a file that the loaders can read."""

import errno
import functools
import posixpath
import shutil
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.corpus.archives import open_zip, safe_files
from pipeline.corpus.files import as_text, stamp
from pipeline.corpus.sources import MeshFile
from pipeline.errors import MeshError, UserError
from pipeline.formats import limits
from pipeline.formats.references import named_files, routes


@contextmanager
def opened(path: Path, found: MeshFile, up: str) -> Iterator[tuple[Path, str]]:
    """The file of the object listed at `path`, and the axes to give `load_mesh` as `up`.

    A zipped mesh is unpacked into a temporary folder, with just the files that it names.
    """
    axes = found.axes if found.axes and up == "y" else up
    if not found.member:
        path.lstat()  # A listed file that is gone means a lost disk, and not a bad mesh.
        yield path, axes
        return
    zip_path = path.parents[found.member.count("/")]
    archive = _archive(zip_path, stamp([zip_path]))
    with tempfile.TemporaryDirectory(prefix="cshapes-") as folder:
        yield archive.unpack(found.member, Path(folder)), axes


class _Archive:
    """An open zip, whose files are looked up as `find_file` would look for them on disk."""

    def __init__(self, path: Path) -> None:
        self._zip = open_zip(path)
        self._files = safe_files(self._zip)
        self._spellings = defaultdict(list)
        for name in self._files:
            self._spellings[name.lower()].append(name)

    def unpack(self, mesh: str, folder: Path) -> Path:
        if mesh not in self._files:
            raise UserError(f"meshes: {self._zip.filename} has changed since the study started")
        wanted, size = [mesh], 0
        for name in wanted:  # which grows by a mesh's libraries, and then by their textures
            info = self._files[name]
            size += info.file_size
            limits.check_file_size(info.file_size)
            limits.check_unpacked_size(size)
            self._copy(info, folder / name)
            wanted += sorted({*self._named_by(name, folder)}.difference(wanted))
        return folder / mesh

    def _named_by(self, name: str, folder: Path) -> Iterator[str]:
        for reference in named_files(folder / name):
            for route in routes(reference):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(name), *route))
                yield from self._spellings.get(target.lower(), ())

    def _copy(self, info: zipfile.ZipInfo, target: Path) -> None:
        damaged = MeshError(f"{as_text(target.name)} is damaged in its zip file")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with self._zip.open(info) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)  # zipfile stops at the declared size
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
            raise damaged from None
        except OSError as error:
            if error.errno in (errno.EEXIST, errno.EISDIR, errno.ENAMETOOLONG, errno.ENOTDIR):
                raise damaged from None
            raise


@functools.lru_cache(maxsize=1)
def _archive(path: Path, version: str) -> _Archive:
    """A shard's objects share a zip, and reading its directory can take seconds."""
    return _Archive(path)
