"""Reading scene files beside Blender's importers alone, and the memory that a large OBJ takes."""

import sys
from pathlib import Path

import trimesh

from benchmarks.interfaces import time_commands
from benchmarks.measuring import Bench, Result, compared, duration, timed, timed_command
from pipeline.blender import import_blender
from pipeline.formats.mesh import load_model

# The operators that read and write each format.
OPERATORS = {
    "glb": ("import_scene.gltf", "export_scene.gltf"),
    "fbx": ("wm.fbx_import", "export_scene.fbx"),
    "usdc": ("wm.usd_import", "wm.usd_export"),
    "blend": ("wm.open_mainfile", "wm.save_as_mainfile"),
}
INTERFACES = ("`cshapes sdf`", "Python's `sample_sdf`", "Snakemake's `dataset`")
# The kernel's own figure for a new program, which unlike rusage owes nothing to its parent.
PEAK = r"""
import pathlib, re, sys, time
from pipeline.formats.mesh import load_model
peak = lambda: int(re.search(r"VmHWM:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())[1])
before, start = peak(), time.process_time()
load_model(sys.argv[1])
print(1024 * (peak() - before), time.process_time() - start)
"""


def measure(bench: Bench) -> list[Result]:
    small, large = _ring(10, 5), _ring(500, 200)
    results = [_large_obj(_ring(around, 450), bench.scratch) for around in (100, 1000)]
    for ring in (small, large):
        results += _imports(ring, f"{len(ring.faces):,} faces", list(OPERATORS), bench.scratch)
    for count in (100, 1000):
        parts = trimesh.Scene([small.copy().apply_translation([n, 0, 0]) for n in range(count)])
        results += _imports(parts, f"{count:,} parts", ["glb"], bench.scratch)
    for ring in (small, large):
        results += time_commands(ring, "glb", INTERFACES, bench.scratch)
    return results


def _ring(around: int, across: int) -> trimesh.Trimesh:
    return trimesh.creation.torus(1, 0.4, major_sections=around, minor_sections=across)


def _large_obj(ring: trimesh.Trimesh, folder: Path) -> Result:
    size = len(ring.export(folder / "large.obj", include_normals=True))
    timed_command([sys.executable, "-c", PEAK, "large.obj"], folder)
    memory, seconds = map(float, (folder / "output.txt").read_text().split())
    return Result(
        f"Reading an OBJ of {size / 1e6:.0f} MB",
        "",
        f"{duration(seconds)}, {memory / 1e6:.0f} MB",
        f"{memory / size:.1f} times its size",
    )


def _imports(
    shape: trimesh.Geometry, title: str, suffixes: list[str], folder: Path
) -> list[Result]:
    import_blender(one_thread=True)
    import bpy

    from pipeline.formats.scenes.opening import clear_scene

    def operate(operator: str, path: Path) -> None:
        module, name = operator.split(".")
        getattr(getattr(bpy.ops, module), name)(filepath=str(path))

    results = []
    shape.export(folder / "source.glb")
    for suffix in suffixes:
        (read, write), path = OPERATORS[suffix], folder / f"scene.{suffix}"
        clear_scene()
        operate(OPERATORS["glb"][0], folder / "source.glb")
        operate(write, path)
        load_model(path)  # loads the importer
        peer = timed(clear_scene)[0] + timed(operate, read, path)[0]
        clear_scene()
        results.append(
            compared(f"Reading a .{suffix} of {title}", peer, timed(load_model, path)[0])
        )
    return results
