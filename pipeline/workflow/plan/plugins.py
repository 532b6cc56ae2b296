"""The user's code that each `module:object` in the settings stands for.

Import statements are followed without running anything. A module that is loaded in another way,
as through `sys.path` or `importlib`, is seen by the job that loads it, which notes its digest.
From then on it is part of the fingerprint whenever it differs from what was noted.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from pipeline.experiments.sweeps import combinations
from pipeline.settings.code import Source, Sources, find_sources, read_source
from pipeline.settings.declarations import about
from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.schema import Settings

LATE_IMPORTS = "cache/imports"


def find_code(settings: Settings) -> dict[str, Sources]:
    code: dict[str, Sources] = {}
    for key, reference in _references(settings):
        if reference not in code:
            with about(key):
                code[reference] = {**find_sources(reference), **dict(_changed(settings, reference))}
    return code


def note_of(results: Path, reference: str, file: str) -> Path:
    """It holds the file's relative path, its digest when first loaded, and its whole path."""
    return results / LATE_IMPORTS / fingerprint(reference) / f"{fingerprint(file)}.json"


def _references(settings: Settings) -> Iterator[tuple[str, str]]:
    for name, declared in settings.runs.items():
        with about(f"runs.{name}"):
            runs = [run for _, run in combinations(declared)]
        for run in runs:
            if run.method and ":" in run.method:
                yield f"runs.{name}.method", run.method
            if run.model:
                yield f"runs.{name}.model", run.model
    for name, metric in settings.metrics.items():
        yield f"metrics.{name}", metric.function


def _changed(settings: Settings, reference: str) -> Iterator[tuple[str, Source]]:
    """Under their paths in brackets, which no import can ask for."""
    for note in note_of(settings.results, reference, "").parent.glob("[!.]*.json"):
        file, digest, whole = json.loads(note.read_bytes())
        # It may have moved along with the working folder, or stayed where it was.
        path = Path(file).absolute() if Path(file).is_file() else Path(whole)
        source = read_source(path) if path.is_file() else Source(str(path), "", "")
        if source.digest != digest:
            yield f"<{file}>", source
