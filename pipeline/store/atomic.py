"""Files that appear whole or not at all, and that a journal knows to be the workflow's."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.store.journal import ANYTHING, digest_of, record


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """A scratch path beside `path`, with its suffix, which takes its place if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    record(scratch, ANYTHING)
    try:
        yield scratch
        with scratch.open("rb") as file:  # or a node that loses power could keep the name alone
            os.fsync(file.fileno())
        record(path, digest_of(scratch))
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with writing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_twin(path: Path, source: Path) -> None:
    """The same bytes under a second name. Where there are hard links, they take no more room."""
    with writing(path) as scratch:
        try:
            scratch.hardlink_to(source.resolve())
        except OSError:
            shutil.copyfile(source, scratch)


def move(source: Path, path: Path) -> None:
    """Give one of the workflow's files another place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    record(path, digest_of(source))
    shutil.move(source, path)
