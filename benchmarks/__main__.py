"""`python -m benchmarks [MESHES]`: each stage beside its peer. See docs/performance.md."""

import os
import platform
import re
import sys
import tempfile
import time
from enum import StrEnum, auto
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.measuring import Bench, Result, report
from pipeline.corpus.builtin import SYNSETS
from pipeline.corpus.builtin.writer import write_object
from pipeline.corpus.listing import list_meshes
from pipeline.errors import UserError
from pipeline.seeding import stable_seed
from pipeline.store.atomic import write_text
from pipeline.worker import Worker

DAY = 86_400
ELSEWHERE = (
    "Two targets are not measured here: `python -m benchmarks.gpu` times SDFNet's step on a GPU, "
    "and `make figures` the demo."
)


class Row(StrEnum):
    """Each is a module with a function `measure`."""

    sdf = auto()
    rgb = auto()
    sketches = auto()
    reading = auto()
    hashing = auto()
    loading = auto()
    training = auto()
    methods = auto()
    scoring = auto()
    shift = auto()
    dry_run = auto()
    growth = auto()
    interfaces = auto()
    commands = auto()


def main(
    meshes: Annotated[
        Path | None, typer.Argument(help="An unzipped corpus. Empty means the built-in one.")
    ] = None,
    count: Annotated[int, typer.Option(min=2, help="How many of its meshes.")] = 3,
    row: Annotated[list[Row] | None, typer.Option(help="Only this row; may be repeated.")] = None,
    ids: Annotated[str, typer.Option(help="A regular expression that chooses among ids.")] = "",
    sdf_reference: Annotated[
        Path | None, typer.Option(help="The authors' values, as <synset>_<id>.npz files.")
    ] = None,
    split: Annotated[Path | None, typer.Option(help="ShapeNet's all.csv, for the dry run.")] = None,
    output: Path = Path("results/benchmark.md"),
) -> None:
    """Time each stage beside its peer, check its quality, and write a table."""
    every_core, results = os.sched_getaffinity(0), list[Result]()
    with tempfile.TemporaryDirectory() as scratch:
        folder = meshes.absolute() if meshes else _built_in(Path(scratch, "corpus"))
        given = (path and path.absolute() for path in (sdf_reference, split))
        bench = Bench(_chosen(folder, ids, count), folder, Path(scratch), *given)
        title = (
            f"{len(bench.meshes)} meshes of {meshes.name if meshes else 'the built-in corpus'}; "
            f"one core of {_processor()}; torch {version('torch')}, bpy {version('bpy')}."
        )
        for name in row or Row:
            print(f"{time.strftime('%X')} Measuring {name}", file=sys.stderr)
            # A fresh process for each row, on one core.
            os.sched_setaffinity(0, {max(every_core)})
            with Worker(DAY, restart_after=1) as worker:
                results += worker.call(f"benchmarks.{name}:measure", bench)
            write_text(output, f"{title} {ELSEWHERE}\n\n{report(results)}")
    print(output.read_text())


def _built_in(folder: Path) -> Path:
    for synset in SYNSETS:
        write_object(folder / synset / synset, synset, synset)
    return folder


def _chosen(folder: Path, ids: str, count: int) -> list[Path]:
    """A random but fixed sample."""
    usable = [
        m
        for m in list_meshes(folder).objects
        if not (m.problem or m.member) and re.search(ids, m.id)
    ]
    if len(usable) < 2:
        raise UserError(f"{folder} has fewer than two unzipped meshes to choose from")
    usable.sort(key=lambda mesh: stable_seed("benchmark", mesh.id))
    return [folder / mesh.path for mesh in usable[:count]]


def _processor() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


if __name__ == "__main__":
    try:
        typer.run(main)
    except UserError as error:
        sys.exit(f"Error: {error}")
