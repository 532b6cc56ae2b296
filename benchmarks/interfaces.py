"""The stages as users meet them, start-up included, on a small and a huge mesh."""

import sys
from collections.abc import Iterable
from pathlib import Path

import trimesh

from benchmarks.measuring import CSHAPES, Bench, Result, target, timed_command

MESH = "meshes/ring/ring.SUFFIX"
PYTHON = [sys.executable, "-c"]
COMMANDS: dict[str, list[str | Path]] = {
    "`cshapes sdf`": [CSHAPES, "sdf", MESH, "-o", "sdf.npz"],
    "`cshapes render`": [CSHAPES, "render", MESH, "-o", "views.h5"],
    "`cshapes score`": [CSHAPES, "score", MESH, "sdf.npz"],
    "Python's `sample_sdf`": [*PYTHON, f"import pipeline; pipeline.sample_sdf('{MESH}')"],
    "Python's `render_views`": [*PYTHON, f"import pipeline; pipeline.render_views('{MESH}')"],
    "Snakemake's `dataset`": [
        *(CSHAPES, "run", "--cores", "1", "dataset"),
        *("--config", "preset=paper", "meshes=meshes"),
    ],
}


def measure(bench: Bench) -> list[Result]:
    cost = sorted(timed_command([CSHAPES, "--help"], bench.scratch) for _ in range(3))[1]
    results = [
        Result("`cshapes --help`", "", cost.times(), "", target("0.5 s", cost.seconds < 0.5))
    ]
    for around, across in ((10, 5), (1000, 500)):
        ring = trimesh.creation.torus(1, 0.4, major_sections=around, minor_sections=across)
        results += time_commands(ring, "obj", COMMANDS, bench.scratch)
    return results


def time_commands(
    mesh: trimesh.Trimesh, suffix: str, titles: Iterable[str], scratch: Path
) -> list[Result]:
    """Those of `COMMANDS`, on the mesh as a file of that kind."""
    folder, results = scratch / f"{suffix}{len(mesh.faces)}", []
    (folder / MESH).parent.mkdir(parents=True)
    mesh.export(folder / MESH.replace("SUFFIX", suffix))
    for title in titles:
        command = [str(word).replace("SUFFIX", suffix) for word in COMMANDS[title]]
        work = f"{title}, a .{suffix} of {len(mesh.faces):,} faces"
        results.append(Result(work, "", timed_command(command, folder).times()))
    return results
