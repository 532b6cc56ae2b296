"""Planning the whole paper on tiny stand-ins for all of ShapeNet and of Objaverse-LVIS."""

import csv
import gzip
import json
import struct
import sys
import zipfile
from collections import defaultdict
from hashlib import md5
from pathlib import Path

from benchmarks.measuring import CSHAPES, Bench, Cost, Result, target, timed_command
from pipeline.corpus.taxonomy import NAMES

OBJECTS = 51_190
LVIS_OBJECTS, LVIS_CLASSES = 46_000, 1156
OBJ = "mtllib model_normalized.mtl\nv 0 0 0\nv 1 0 0\nv {} {} 1\nf 1 2 3\n"
COMPANIONS = {
    "images/texture0.jpg": "",
    "models/model_normalized.mtl": "newmtl m\nmap_Kd ../images/texture0.jpg\n",
    **{f"models/model_normalized.{s}": "" for s in ("json", "solid.binvox", "surface.binvox")},
}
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
        first, ours = (_dry_run(config | {"meshes": layout}, folder) for _ in range(2))
        work = f"dry run, {len(models):,} models in {layout}"
        met = target("20 s, 500 MB", ours.seconds <= 20 and ours.peak_mb <= 500)
        results.append(Result(f"First {work}", "", _cost(first)))
        results.append(Result(f"Second {work}", _cost(peer), _cost(ours), "", met))
    _write_objaverse(folder / "objaverse")
    first = _dry_run({"preset": "paper", "meshes": "objaverse"}, folder)
    work = f"First dry run, {LVIS_OBJECTS:,} GLB files in {LVIS_CLASSES:,} classes"
    results.append(Result(work, "", _cost(first), "", target("30 s", first.seconds <= 30)))
    # A child's peak counts what its parent held when it started, so the listing is not made here.
    freeze = sys.executable, "-c", FREEZE.format(config | {"meshes": "folders"})
    timed_command(["env", f"XDG_CACHE_HOME={folder / 'cache'}", *freeze], folder)
    start = timed_command([sys.executable, "-c", JOB_START], folder)
    return [*results, Result("A job's start-up at that size, without torch", "", _cost(start))]


def _dry_run(config: dict[str, str], folder: Path) -> Cost:
    settings = [f"{key}={value}" for key, value in config.items()]
    memory = f"XDG_CACHE_HOME={folder / 'cache'}"
    command = ["env", memory, CSHAPES, "run", "-n", "figures", "--config", *settings]
    return timed_command(command, folder)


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
    """Each model is a triangle of its own, since copies would all be moved to one split."""
    files: dict[str, dict[str, str]] = defaultdict(dict)
    for number, (synset, id) in enumerate(models):
        mesh = OBJ.format(*(n / 250 for n in divmod(number, 250)))
        own = COMPANIONS | {"models/model_normalized.obj": mesh}
        files[synset] |= {f"{synset}/{id}/{name}": text for name, text in own.items()}
    zips.mkdir(parents=True)
    for synset, members in files.items():
        with zipfile.ZipFile(zips / f"{synset}.zip", "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
                (folders / name).parent.mkdir(parents=True, exist_ok=True)
                (folders / name).write_text(text)


def _write_objaverse(root: Path) -> None:
    classes = defaultdict(list)
    for number in range(LVIS_OBJECTS):
        uid = md5(b"%d" % number).hexdigest()
        classes[f"class_{number % LVIS_CLASSES}"].append(uid)
        path = root / f"glbs/000-{number % 160:03}/{uid}.glb"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_triangle_glb(1 + number / 1000))
    (root / "lvis-annotations.json.gz").write_bytes(gzip.compress(json.dumps(classes).encode()))


def _triangle_glb(height: float) -> bytes:
    bounds = {"min": [0, 0, 0], "max": [1, height, 0]}
    header = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", **bounds}
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36}],
    }
    text = json.dumps(header).encode().ljust(512)
    positions = struct.pack("<I4s9f", 36, b"BIN", 0, 0, 0, 1, 0, 0, 0, height, 0)
    return struct.pack("<4s3I4s", b"glTF", 2, 576, 512, b"JSON") + text + positions
