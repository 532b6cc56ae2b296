"""The first look at a corpus, which hashes each mesh and finds its copies, and the second."""

import hashlib
import os
import shutil
import time
from pathlib import Path

import trimesh

from benchmarks.measuring import CSHAPES, Bench, Result, compared, timed, timed_command
from pipeline.corpus.contents import with_contents
from pipeline.corpus.listing import list_meshes
from pipeline.corpus.memory import SETTLED

COUNTS = (40, 400)
CLASSES = ("02691156", "02958343")


def measure(bench: Bench) -> list[Result]:
    results = []
    for count in COUNTS:
        folder = bench.scratch / f"hashing{count}"
        files = _write_corpus(folder, count)
        time.sleep(SETTLED)  # or nothing is remembered of them
        corpus = f"{count} meshes, {sum(file.stat().st_size for file in files) / 1e6:.0f} MB"

        os.environ["XDG_CACHE_HOME"] = str(folder / "python")
        objects = list_meshes(folder / "folders").objects
        ours, _ = timed(with_contents, folder / "folders", objects)
        results.append(compared(f"Hashing {corpus}", timed(_sha256, files)[0], ours))

        os.environ["XDG_CACHE_HOME"] = str(folder / "workflow")
        for order, layout in (("First", "folders"), ("Second", "folders"), ("First", "zips")):
            dry_run = [CSHAPES, "run", "-n", "dataset", "--config", f"meshes={layout}"]
            work = f"{order} dry run on them, in {layout}"
            results.append(Result(work, "", timed_command(dry_run, folder).times()))
    return results


def _sha256(files: list[Path]) -> None:
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, "sha256")


def _write_corpus(folder: Path, count: int) -> list[Path]:
    """In ShapeNet's layout, unzipped and zipped. Each ring has a spike of its own length."""
    ring = trimesh.creation.torus(1, 0.4, major_sections=100, minor_sections=50)
    text, files = ring.export(file_type="obj", include_normals=True), []
    for number in range(count):
        model = folder / "folders" / CLASSES[number % 2] / f"{number:032x}" / "models"
        model.mkdir(parents=True)
        files.append(model / "model_normalized.obj")
        files[-1].write_text(f"{text}\nv 0 0 {1 + number / count}\nf 1 2 -1\n")
    for synset in CLASSES:
        shutil.make_archive(str(folder / "zips" / synset), "zip", folder / "folders", synset)
    return files
