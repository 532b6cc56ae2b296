"""Depth, normals and silhouettes. The authors' second pass of Cycles is not timed."""

from benchmarks.measuring import Bench, Result, duration, target, timed
from pipeline.settings.stages import ViewSettings
from pipeline.stages import sketch_views


def measure(bench: Bench) -> list[Result]:
    _, *times = (
        timed(sketch_views, path, ("", ""), "y", ViewSettings())[0]
        for path in [bench.meshes[0], *bench.meshes]
    )
    work, slowest = "25 sketch views, the slowest mesh", max(times)
    return [Result(work, "", duration(slowest), "", target("1 s", slowest <= 1))]
