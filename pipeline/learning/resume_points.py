"""Saves from the middle of a job, which let it go on after an interruption."""

import shutil
import time
from pathlib import Path
from typing import Any

from pipeline.store.checkpoints import load_checkpoint, save_checkpoint


class ResumePoints:
    """Named states in one folder, of which one is due `every` seconds."""

    def __init__(self, folder: Path, every: float) -> None:
        self.folder, self.every = folder, every
        self._saved = time.monotonic()

    def due(self) -> bool:
        return time.monotonic() - self._saved >= self.every

    def save(self, name: str, state: dict[str, Any]) -> None:
        save_checkpoint(self.folder / f"{name}.pt", state)
        self._saved = time.monotonic()

    def load(self, name: str) -> dict[str, Any] | None:
        path = self.folder / f"{name}.pt"
        return load_checkpoint(path) if path.exists() else None

    def clear(self) -> None:
        """Forget what a later save has overtaken. The folder's time shows the progress."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)
