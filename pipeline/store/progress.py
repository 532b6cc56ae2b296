"""Where an unfinished job keeps its progress. Snakemake would delete a declared output."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.settings.fingerprint import fingerprint


def progress_folder(results: Path, output: str) -> Path:
    return results / "cache" / "progress" / fingerprint(output)


@contextmanager
def resumable(results: Path, output: str) -> Iterator[Path]:
    """A job's progress folder, which is removed once the job has written its output."""
    folder = progress_folder(results, output)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


def saved_since(results: Path, output: str, time: float) -> bool:
    """Whether the job has kept any work since `time`, in seconds since the epoch."""
    folder = progress_folder(results, output)
    return any(
        path.stat().st_mtime > time for path in [folder, *folder.glob("*/")] if path.exists()
    )
