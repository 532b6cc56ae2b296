"""Planning the whole paper on empty stand-ins for all of ShapeNet, as folders and as zips."""

import csv
import sys
import zipfile
from collections import defaultdict
from hashlib import md5
from pathlib import Path

from benchmarks.measuring import CSHAPES, Bench, Cost, Result, target, timed_command
from pipeline.corpus.taxonomy import NAMES

OBJECTS = 51_190
MODEL_FILES = (
    "images/texture0.jpg",
    *(
        f"models/model_normalized.{s}"
        for s in ("obj", "mtl", "json", "solid.binvox", "surface.binvox")
    ),
)
JOB_PER_OBJECT = """
rule all:
    input: expand("{{stage}}/{{n}}", stage=["views", "sdf"], n=range({objects}))
rule views:
    output: touch("views/{{n}}")
rule sdf:
    output: touch("sdf/{{n}}")
"""
JOB_START = (
    "import pathlib; from pipeline.workflow.plan.targets import Plan, Study; "
    "Plan(Study.thaw(next(pathlib.Path().glob('results/*/cache/studies/*.json')))).datasets.index"
)
FREEZE = "from pipeline.workflow.plan.study import Study; Study.scan({}).freeze()"


def measure(bench: Bench) -> list[Result]:
    folder, models = bench.scratch / "dry run", _models(bench.split)
    _write_stubs(models, folder / "folders", folder / "zips")
    (folder / "peer.smk").write_text(JOB_PER_OBJECT.format(objects=len(models)))
    peer = timed_command([CSHAPES.with_name("snakemake"), "-n", "-s", "peer.smk"], folder)
    config, results = {"preset": "paper"} | ({"split": str(bench.split)} if bench.split else {}), []
    for layout in ("folders", "zips"):
        settings = [f"{key}={value}" for key, value in (config | {"meshes": layout}).items()]
        ours = timed_command([CSHAPES, "run", "-n", "figures", "--config", *settings], folder)
        work = f"Dry run, {len(models):,} models in {layout}"
        met = ours.seconds <= 20 and ours.peak_mb <= 500
        results.append(Result(work, _cost(peer), _cost(ours), "", target("20 s, 500 MB", met)))
    # A child's peak counts what its parent held when it started, so the listing is not made here.
    timed_command([sys.executable, "-c", FREEZE.format(config | {"meshes": "folders"})], folder)
    start = timed_command([sys.executable, "-c", JOB_START], folder)
    return [*results, Result("A job's start-up at that size, without torch", "", _cost(start))]


def _cost(cost: Cost) -> str:
    return f"{cost.times()}, {cost.peak_mb:.0f} MB"


def _models(split: Path | None) -> list[tuple[str, str]]:
    """The synset and id of each model of all.csv, or of as many in 55 equal classes."""
    if not split:
        synsets = list(NAMES)[:55]
        return [(synsets[n % 55], md5(b"%d" % n).hexdigest()) for n in range(OBJECTS)]
    with split.open(newline="") as file:
        return [(row["synsetId"], row["modelId"]) for row in csv.DictReader(file)]


def _write_stubs(models: list[tuple[str, str]], folders: Path, zips: Path) -> None:
    names: dict[str, list[str]] = defaultdict(list)
    for synset, id in models:
        names[synset] += [f"{synset}/{id}/{name}" for name in MODEL_FILES]
    zips.mkdir(parents=True)
    for synset, members in names.items():
        with zipfile.ZipFile(zips / f"{synset}.zip", "w") as archive:
            for name in members:
                archive.writestr(name, b"")
                (folders / name).parent.mkdir(parents=True, exist_ok=True)
                (folders / name).touch()
