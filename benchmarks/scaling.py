"""How the dataset's cost grows with ten times the objects: `python -m benchmarks.scaling`.

One class of the built-in corpus is built at the paper's size, but for fewer views. Each stage has
one shard, so its job's memory would show any growth.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from pipeline.store.timings import read_timings

COMMAND = [str(Path(sys.executable).with_name("cshapes")), "run", "--cores", "1", "dataset"]


def main(few: int = 10) -> None:
    print("objects  stage   core-seconds  peak MB")
    for count in (few, 10 * few):
        corpus = f"corpus={{builtin_classes: 1, builtin_objects: {count}}}"
        settings = ["--config", "preset=paper", "results=out", "views={count: 4}", corpus]
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(COMMAND + settings, cwd=folder, check=True, capture_output=True)
            shards = [job for job in read_timings(Path(folder, "out")) if job.job == "shard"]
        for job in sorted(shards, key=lambda job: job.output):
            stage = Path(job.output).parent.name.partition("-")[0]
            print(f"{count:7}  {stage:6}  {job.cpu_seconds:12.1f}  {job.peak_mb:7.0f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
