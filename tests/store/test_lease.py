import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier

import pytest

from pipeline.errors import UserError
from pipeline.store import lease


def test_of_controllers_that_all_find_the_folder_free_one_wins(tmp_path, monkeypatch):
    holder, together, waited = lease._holder, Barrier(4), []

    def found_free_by_all(results, turn):
        found = holder(results, turn)
        if len(waited) < 4:
            waited.append(turn)
            together.wait()
        return found

    def contend(stack):
        try:
            return stack.enter_context(lease.leased(tmp_path))
        except UserError:
            return None

    monkeypatch.setattr(lease, "_holder", found_free_by_all)
    for _ in range(3):  # a new folder, and then one that has been let go
        waited.clear()
        with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
            (winner,) = filter(None, pool.map(contend, [stack] * 4))
            assert lease.last_holder(tmp_path).token == winner


def test_a_live_controller_keeps_others_out_and_a_dead_one_does_not(tmp_path, monkeypatch):
    script = "import sys, pathlib; from pipeline.store.lease import leased\n"
    script += "with leased(pathlib.Path(sys.argv[1])) as token: print(token); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-u", "-c", script, tmp_path], **pipes) as first:
        monkeypatch.setenv(lease.CONTROLLER, first.stdout.readline().strip())
        with pytest.raises(UserError, match=f"by process {first.pid}"), lease.leased(tmp_path):
            pass
        first.kill()
    lease.check_controller(tmp_path)

    monkeypatch.setattr(lease.socket, "gethostname", lambda: "another")
    with pytest.raises(UserError, match="If that has died, wait"), lease.leased(tmp_path):
        pass
    os.utime(tmp_path / lease.FOLDER / "1" / lease.FILE, (0, time.time() - lease.SILENCE - 1))
    with lease.leased(tmp_path), pytest.raises(UserError, match="taken over"):
        lease.check_controller(tmp_path)
