"""Where the class folders of a mesh corpus lie, on disk and in zips."""

from collections.abc import Iterator
from pathlib import Path

from pipeline.corpus.archives import zip_as_folder
from pipeline.corpus.files import Entry, entries, is_zip
from pipeline.corpus.taxonomy import NAMES
from pipeline.errors import UserError


def top_level(root: Path) -> Iterator[tuple[Entry, Path | None]]:
    """Each class folder and each file beside them, and the zip that holds it, if any.

    One zip's listing is held at a time.
    """
    if root.is_file():
        yield from ((entry, root) for entry in _zipped(zip_as_folder(root), is_corpus=True))
        return
    found = entries(root)
    folders = _folders(found)
    if len(folders) == 1 and _is_wrapper(folders[0]):
        yield from top_level(Path(folders[0].path))
        found.remove(folders[0])
    yield from ((entry, None) for entry in found if not is_zip(entry))
    for path in (Path(entry.path) for entry in found if is_zip(entry)):
        yield from ((entry, path) for entry in _zipped(zip_as_folder(path), is_corpus=False))


def _zipped(top: Entry, *, is_corpus: bool) -> list[Entry]:
    """A zip holds class folders, perhaps inside one more folder, or is itself one class."""
    found = entries(top)
    folders = _folders(found)
    only = folders[0] if len(folders) == 1 else None
    if any(folder.name in NAMES for folder in folders):
        return found
    if only and (_is_wrapper(only) or (is_corpus and only.name == top.name)):
        return [*_zipped(only, is_corpus=True), *(entry for entry in found if entry is not only)]
    if is_corpus and not folders and any(map(is_zip, found)):
        raise UserError(f"meshes: {top.path} holds zip files; unpack it once, and leave those")
    if top.name in NAMES:
        return [top]
    is_wrapped = only and len(found) == 1
    return found if is_corpus or is_wrapped or _is_wrapper(top) else [top]


def _folders(found: list[Entry]) -> list[Entry]:
    return [entry for entry in found if entry.is_dir()]


def _is_wrapper(folder: Entry) -> bool:
    """Whether a folder is named as the one that a whole data set unpacks into."""
    return folder.name.lower().startswith(("shapenet", "modelnet", "toys4k"))
