"""Seeing which of the user's modules a job really loads. plan/plugins.py takes it from there."""

import importlib
import json
import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from pipeline.errors import changed_meanwhile
from pipeline.settings.code import is_library, read_source
from pipeline.store.atomic import write_text
from pipeline.workflow.plan.plugins import note_of
from pipeline.workflow.plan.targets import Plan


def watch_imports(plan: Plan) -> None:
    """For the rest of this process."""
    if plan.study.code:
        sys.path.append(str(Path.cwd()))
        sys.addaudithook(_Watcher(plan))


class _Watcher:
    def __init__(self, plan: Plan) -> None:
        self.root, self.code, self.is_busy = plan.root, plan.study.code, False
        self.references: dict[str, set[str]] = defaultdict(set)
        """Those that each file is known to be part of."""
        for reference, sources in self.code.items():
            for name, source in sources.items():
                if not name.startswith("<"):
                    self.references[source.path].add(reference)

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "exec") or self.is_busy:
            return
        file = str(getattr(arguments[0], "co_filename", arguments[0]))
        if not file.endswith((".py", ".pyc")) or is_library(file):
            return
        self.is_busy = True
        try:
            self._loading(Path(os.path.normpath(Path(file).absolute())))
        finally:
            self.is_busy = False

    def _loading(self, path: Path) -> None:
        callers = self._callers(path)
        if callers and path.parent.name == "__pycache__":
            raise FileNotFoundError  # Python would trust it on the source's size and date alone.
        for reference in callers - self.references[str(path)] if path.is_file() else ():
            self._note(reference, path)
            self.references[str(path)].add(reference)

    def _callers(self, path: Path) -> set[str]:
        """The references on the stack. What a library generates for itself is none of theirs."""
        frame, files = sys._getframe(3), []
        while frame:
            files.append(os.path.normpath(Path(frame.f_code.co_filename).absolute()))
            frame = frame.f_back  # type: ignore[assignment]
        nearest = next((file for file in files if not _is_pythons(file)), "")
        is_at_hand = path.is_relative_to(Path.cwd()) and not any(
            part.startswith(".") for part in path.relative_to(Path.cwd()).parts
        )
        if not (self.references.get(nearest) or is_at_hand):
            return set()
        return {reference for file in files for reference in self.references.get(file, ())}

    def _note(self, reference: str, path: Path) -> None:
        file = os.path.relpath(path)
        note, digest = note_of(self.root, reference, file), read_source(path).digest
        if not note.exists():
            write_text(note, json.dumps([file, digest, str(path)]))
        changed = self.code[reference].get(f"<{file}>")
        if digest != (changed.digest if changed else json.loads(note.read_bytes())[1]):
            raise changed_meanwhile(file)


def _is_pythons(file: str) -> bool:
    """The machinery through which code imports."""
    return "<frozen " in file or Path(file).parent == Path(importlib.__file__).parent
