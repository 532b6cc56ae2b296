"""The report, `compare` and folder scoring as users meet them, on a study of the test preset."""

import csv
from pathlib import Path

import trimesh

from benchmarks.measuring import CSHAPES, Bench, Result, duration, timed_command
from pipeline.store.timings import read_timings

RUN = "sdfnet-vc-2.5d-single"
CONFIG = [
    *("--config", "preset=test"),
    f"runs={{replay: {{like: {RUN}, method: er, exemplars: 4}}}}",
    f"figures={{both: {{curves: {{Plain: {RUN}, Replay: replay}}}}}}",
]


def measure(bench: Bench) -> list[Result]:
    folder = bench.scratch / "commands"
    folder.mkdir()
    timed_command([CSHAPES, "run", "--cores", "1", "both", "report", *CONFIG], folder)
    (report,) = (job for job in read_timings(folder / "results" / "test") if job.job == "report")
    comparing = timed_command([CSHAPES, "compare", RUN, "replay", *CONFIG], folder)
    return [
        Result("The report on two runs", "", duration(report.cpu_seconds)),
        Result("`cshapes compare` of two runs", "", duration(comparing.cpu_seconds)),
        *(_folder_scoring(folder, seeds) for seeds in (2, 20)),
    ]


def _folder_scoring(folder: Path, seeds: int) -> Result:
    """Every prediction is a ball of 5,120 faces."""
    theirs, config = folder / f"theirs-{seeds}", [*CONFIG, f"seeds={seeds}"]
    timed_command([CSHAPES, "export", theirs, *config], folder)
    ball = trimesh.exchange.ply.export_ply(trimesh.creation.icosphere(4, radius=0.4))
    with (theirs / "predictions.csv").open(encoding="utf-8") as file:
        paths = [theirs / row["prediction"] for row in csv.DictReader(file)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(ball)
    cost = timed_command([CSHAPES, "score", theirs, *config], folder)
    work = f"`cshapes score` of a folder of {len(paths)} meshes"
    return Result(work, "", duration(cost.cpu_seconds), f"{cost.peak_mb:.0f} MB")
