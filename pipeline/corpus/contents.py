"""Naming inputs by their bytes, so that a copy is the same input and an edit is another."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from pipeline.corpus.memory import Reading, remembered
from pipeline.corpus.opening import reading, zip_of
from pipeline.corpus.sources import MeshFile
from pipeline.errors import MeshError, UserError
from pipeline.formats import limits
from pipeline.formats.companions import files_read
from pipeline.formats.finding import Finder
from pipeline.settings.fingerprint import fingerprint

_CHUNK = 1 << 20


def content_stamp(root: Path, files: Iterable[Path]) -> str:
    """A hash of the bytes of files, in order. `root` is the folder or file that a setting names."""

    def read(path: str) -> Reading:
        try:
            with Path(path).open("rb") as file:
                return Reading(hashlib.file_digest(file, "sha256").hexdigest()[:16], [path])
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}") from None

    paths = list(map(str, files))
    digests = remembered(root, "Hashing files", paths, read)
    return fingerprint([digests[path] for path in paths])


def with_contents(root: Path, objects: Sequence[MeshFile]) -> list[MeshFile]:
    """The objects with their `geometry` and `appearance`."""
    by_path = {found.path: found for found in objects if not found.problem}
    digests = remembered(root, "Hashing meshes", [*by_path], lambda p: _read(root, by_path[p]))

    return _distinct([o if o.problem else _stamped(o, *digests[o.path]) for o in objects])


def is_unchanged(root: Path, found: MeshFile, *, with_looks: bool) -> bool:
    """Whether the object's files still hold what they did when it was listed."""
    now = _stamped(found, *_read(root, found).value)
    return now.appearance == found.appearance if with_looks else now.geometry == found.geometry


def _stamped(found: MeshFile, shape: str, looks: str) -> MeshFile:
    geometry = f"{shape}-{found.axes}"
    return found._replace(geometry=geometry, appearance=f"{geometry}-{looks}")


def _distinct(objects: list[MeshFile]) -> list[MeshFile]:
    """A zip that was downloaded twice gives its objects once. Other namesakes are refused."""
    if len({found[:2] for found in objects}) == len(objects):
        return objects
    objects = list({(*found[:2], found.geometry): found for found in objects}.values())
    for (name, id), count in Counter(found[:2] for found in objects).items():
        if count > 1:
            raise UserError(f"meshes: class '{name}' has {count} objects named '{id}'")
    return objects


def _read(root: Path, found: MeshFile) -> Reading:
    """Of a file that cannot be used, the reason stands for the bytes."""
    path = root / found.path
    sources = [zip_of(path, found) if found.member else path]
    try:
        with reading(path, found) as (model, finder):
            if not finder.exists(model, as_folder=False):  # a broken link, or a pipe
                return Reading(("", ""), None)
            if not found.member:
                limits.check_file_size(path.stat().st_size)
            geometry, appearance, searched = files_read(model, finder)
            if not found.member:
                sources += [*geometry[1:], *appearance, *searched]
            # The suffix chooses the reader. A companion's name says which reference it answers.
            names = [model.suffix, *(file.name for file in geometry[1:])]
            shape = _digest(finder, geometry, names)
            looks = _digest(finder, appearance, [file.name for file in appearance])
            return Reading((shape, looks), sources)
    except MeshError as error:
        return Reading((fingerprint(str(error)), ""), sources)
    except OSError as error:
        raise UserError(f"meshes: cannot read {error.filename or path}: {error.strerror}") from None


def _digest(finder: Finder, files: list[Path], names: list[str]) -> str:
    whole = hashlib.sha256(ascii(names).lower().encode())
    for path in files:
        with finder.open(path) as file:
            # The readers refuse a longer file, whatever its end holds.
            while file.tell() <= limits.MAX_FILE_BYTES and (chunk := file.read(_CHUNK)):
                whole.update(chunk)
            whole.update(b"%d" % file.tell())
    return whole.hexdigest()[:16]
