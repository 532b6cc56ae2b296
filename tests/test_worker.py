import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from pipeline.errors import MeshError, TransientError, UserError
from pipeline.worker import Worker

JOBS = """
import atexit, ctypes, os, pathlib, tempfile
from pipeline.errors import MeshError, UserError

def echo(*args, **kwargs):
    print("chatter")
    os.write(1, b"native chatter" * 100_000)
    return args, kwargs

def refuse(kind):
    raise {"user": UserError, "mesh": MeshError}[kind]("as it was said")

def bug():
    raise ValueError("first line\\nsecond line")

def crash():
    ctypes.string_at(0)

def killed_once(marker):
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), 15)
    return "done"

def full_disk():
    pathlib.Path("/dev/full").write_text("pixels")

def unpicklable():
    return lambda: None

def hang(pid_file=os.devnull):
    pathlib.Path(pid_file).write_text(str(os.getpid()))
    ctypes.PyDLL(None).sleep(100)  # Holds the GIL, as a stuck library would.

def litter(marker):
    atexit.register(pathlib.Path(marker).touch)
    return tempfile.mkdtemp()
"""


@pytest.fixture
def worker(tmp_path, monkeypatch):
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    with Worker(time_limit=60, restart_after=3) as worker:
        yield worker


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def test_arguments_and_results_cross_and_chatter_does_not(worker, capfd):
    array = np.arange(1_000_000)
    (copy,), keywords = worker.call("jobs:echo", array, target="mine")
    assert np.array_equal(copy, array) and keywords == {"target": "mine"}
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("kind", "error"), [("user", UserError), ("mesh", MeshError)])
def test_our_errors_keep_their_class(worker, kind, error):
    with pytest.raises(UserError, match=r"^as it was said$") as caught:
        worker.call("jobs:refuse", kind)
    assert type(caught.value) is error


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (["jobs:bug"], r"^ValueError: first line$"),
        (["jobs:crash"], "crashed .Segmentation fault"),
        (["os:_exit", 3], "crashed .exit status 3"),
        (["jobs:unpicklable"], "pickle|local object"),
    ],
)
def test_a_failure_is_no_verdict_and_the_next_call_gets_a_fresh_child(worker, call, reason):
    before = worker.call("os:getpid")
    with pytest.raises(TransientError, match=reason):
        worker.call(*call)
    assert worker.call("os:getpid") != before


def test_the_machines_faults_are_not_the_meshs(worker, tmp_path):
    assert worker.call("jobs:killed_once", tmp_path / "marker") == "done"
    with pytest.raises(UserError, match="No space left") as caught:
        worker.call("jobs:full_disk")
    assert type(caught.value) is UserError


def test_a_bugs_traceback_goes_to_stderr(worker, capfd):
    with pytest.raises(MeshError):
        worker.call("jobs:bug")
    assert "in bug" in capfd.readouterr().err


def test_a_hang_is_cut_short(worker):
    before = worker.call("os:getpid")
    worker.time_limit = 0.2
    with pytest.raises(TransientError, match=r"time limit of 0\.2 s"):
        worker.call("jobs:hang")
    worker.time_limit = 60
    assert not is_running(before) and worker.call("os:getpid") != before


def test_the_import_is_not_charged_to_the_call(worker, tmp_path):
    (tmp_path / "slow.py").write_text("import time; time.sleep(1.2); answer = lambda: 42")
    worker.time_limit = 1
    assert worker.call("slow:answer") == 42


def test_each_child_warms_up_once_outside_the_time_limit(worker, tmp_path):
    (tmp_path / "kernels.py").write_text(
        "import time; built = []; count = lambda: len(built)\n"
        "def build(seconds): built.append(time.sleep(seconds))"
    )
    worker.warm_up, worker.time_limit = ("kernels:build", 0.6), 0.5
    assert [worker.call("kernels:count") for _ in range(4)] == [1] * 4


def test_a_failed_warm_up_is_no_meshs_fault(worker):
    worker.warm_up = ("jobs:crash",)
    with pytest.raises(UserError, match="Cannot run jobs:crash") as caught:
        worker.call("os:getpid")
    assert not isinstance(caught.value, MeshError)


@pytest.mark.parametrize("source", ["import no_such_module", "import os; os._exit(1)", "other = 1"])
def test_a_failed_import_is_no_meshs_fault(worker, tmp_path, source):
    (tmp_path / "broken.py").write_text(source)
    with pytest.raises(UserError, match="Cannot import broken:run") as caught:
        worker.call("broken:run")
    assert not isinstance(caught.value, MeshError)


def test_the_child_is_replaced_after_its_share_of_calls(worker):
    pids = [worker.call("os:getpid") for _ in range(7)]
    assert [pids.count(pid) for pid in dict.fromkeys(pids)] == [3, 3, 1]


def test_closing_runs_no_exit_handlers_and_leaves_no_files(worker, tmp_path):
    folder = worker.call("jobs:litter", tmp_path / "marker")
    worker.close()
    assert not (tmp_path / "marker").exists() and not Path(folder).exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs prctl and /proc")
def test_a_hung_child_dies_with_its_unguarded_parent(tmp_path):
    (tmp_path / "jobs.py").write_text(JOBS)
    (tmp_path / "script.py").write_text(
        "from pipeline.worker import Worker\nWorker(100, 1).call('jobs:hang', 'pid')"
    )
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, env=environment) as parent:
        try:
            wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        finally:
            parent.send_signal(signal.SIGKILL)
    wait_until(lambda: not is_running((tmp_path / "pid").read_text()))
