"""Runs `cshapes` commands without their start-up time: every process is a fork of this one.

It reads a request from each line of its input, and answers with the exit status. A request may
also inject faults: `kill_after` so many records in journals, and `slow` objects, which time out.
"""

import gc
import hashlib
import importlib
import json
import multiprocessing
import os
import pickle
import shlex
import signal
import subprocess
import sys
import traceback
import types
from pathlib import Path

import snakemake.cli
from matplotlib.figure import Figure

from pipeline import cli, worker
from pipeline.errors import TransientError
from pipeline.store import atomic
from pipeline.workflow.engine import WORKFLOW
from pipeline.workflow.jobs import __main__ as job

PRELOADED = """torch._dynamo snakemake.workflow snakemake.dag matplotlib.backends.backend_pdf
pipeline.report pipeline.workflow.jobs.training pipeline.workflow.jobs.results pipeline.formats.mesh
pipeline.workflow.jobs.shards pipeline.workflow.engine.shown_files pipeline.geometry.sampling
pipeline.render.sketch pipeline.geometry.mise pipeline.geometry.scores
skimage.measure._marching_cubes_lewiner
torch.profiler pipeline.workflow.jobs.meshes pipeline.workflow.jobs.rows"""


class Fork(subprocess.Popen):
    def __init__(self, function, *arguments):
        self.start = lambda: function(*arguments)
        super().__init__([])

    def _execute_child(self, *_):
        self.pid, self._child_created = os.fork(), True
        if not self.pid:
            try:
                status = self.start()
            except SystemExit as stop:
                status = stop.code
            except BaseException:
                status = traceback.format_exc()
            print(status if isinstance(status, str) else "", end="", file=sys.stderr, flush=True)
            sys.stdout.flush()
            os._exit(bool(status))


def start_job(command, env, **_):
    words = shlex.split(command.rpartition("; ")[2])

    def run():
        os.environ.update(env)
        return job.main(*words[words.index("job") + 1 :])

    return Fork(run)


def start_child(command, env, **_):
    def run():
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        worker._serve(int(command[3]))

    return Fork(run)


def inject_faults(kill_after=None, slow=(), remember=None):
    """`remember` is a folder for the stages' results, which then cost time only once."""
    records, record, call = multiprocessing.RawValue("i"), atomic.record, worker.Worker.call

    def record_or_die(*arguments):
        record(*arguments)
        records.value += 1
        if records.value == kill_after:
            os.killpg(0, signal.SIGKILL)

    def call_or_fail(self, target, /, *arguments):
        if not target.startswith("pipeline.stages:"):
            return call(self, target, *arguments)
        mesh, (_, id), *_ = arguments
        if id in slow:
            raise TransientError("took too long")
        if not remember:
            return call(self, target, *arguments)
        read = [mesh, *sorted(Path().glob("paint/*") if "rgb" in target else ())]
        key = repr([target, arguments[1:], *map(Path.read_bytes, read)])
        file = Path(remember, hashlib.sha256(key.encode()).hexdigest())
        if not file.exists():
            file.write_bytes(pickle.dumps(call(self, target, *arguments)))
        return pickle.loads(file.read_bytes())

    if remember:  # and drawing, which costs the most, leaves just a figure's words
        Figure.savefig = lambda self, file, **_: file.write_text(str(self.texts))
    atomic.record, worker.Worker.call = record_or_die, call_or_fail


def command(folder, words, output, faults):
    os.setpgid(0, 0)
    os.chdir(folder)
    for stream in (1, 2):
        os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), stream)
    inject_faults(**faults)
    if words[0] == "run":
        sys.argv = ["snakemake", "-s", str(WORKFLOW / "Snakefile"), *words[1:]]
        return snakemake.cli.main(sys.argv[1:])
    sys.argv = ["cshapes", *words]
    return cli.main()


if __name__ == "__main__":
    for name in PRELOADED.split():
        importlib.import_module(name)
    sys.modules["snakemake.shell"].sp = types.SimpleNamespace(
        **vars(subprocess) | {"Popen": start_job}
    )
    worker.subprocess = types.SimpleNamespace(**vars(subprocess) | {"Popen": start_child})
    os.fsync = lambda descriptor: None  # no test cuts the power
    gc.freeze()
    for line in sys.stdin:
        print(Fork(command, *json.loads(line)).wait(), flush=True)
