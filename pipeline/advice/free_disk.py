"""Free disk space."""

import shutil
from pathlib import Path


def nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


def free_bytes(path: Path) -> int:
    """The file system's. A quota may allow less."""
    return shutil.disk_usage(nearest_existing(path)).free
