"""A child process for calls that may hang, leak or crash in native code.

It is a plain subprocess: `multiprocessing` would import the user's main script again, and does not
survive bpy. Calls and answers are pickles on a pipe of their own, out of reach of any printing.
"""

import contextlib
import ctypes
import logging
import os
import pickle
import pkgutil
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn, Self

from pipeline.errors import TransientError, UserError

# The child takes the parent's import path, so that it finds whatever the parent would.
_BOOTSTRAP = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from pipeline.worker import _serve; _serve(int(sys.argv[1]))"
)
_START_TIME_LIMIT = 3600.0  # Seconds: Cycles may have to compile its kernels for a new GPU.
_PR_SET_PDEATHSIG = 1
_LEAST_ROOM = 1 << 24
_SERVING = threading.Event()


def in_child() -> bool:
    """Whether this process is a Worker's child, in which it is safe to import bpy."""
    return _SERVING.is_set()


class _Killed(TransientError):
    """The child was ended from outside."""


class Worker:
    """Runs functions in a child, which is replaced after a failure and every `restart_after` calls.

    A call may take `time_limit` seconds, not counting the import of its module, nor `warm_up`: a
    target and its arguments, which each new child calls first. The child's stdout is dropped,
    since Blender floods it. Its log and tracebacks go to stderr. Use a Worker from one thread: on
    Linux the child dies with the thread that started it.
    """

    def __init__(
        self, time_limit: float, restart_after: int, warm_up: tuple[Any, ...] = ()
    ) -> None:
        self.time_limit = time_limit
        self.restart_after = restart_after
        self.warm_up = warm_up
        self._child: _Child | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def call(self, target: str, /, *args: Any, **kwargs: Any) -> Any:
        """The result of the function that `target` names as "package.module:function".

        A UserError or MeshError passes through. A crash, a time-out or any other exception becomes
        a TransientError. A failed import or warm-up, or a lack of memory or disk, is a UserError.
        """
        request = pickle.dumps((target, (args, kwargs)))
        try:
            return self._attempt(target, request)
        except _Killed:  # by a scheduler that is ending the job, perhaps, and not by this mesh
            return self._attempt(target, request)

    def _attempt(self, target: str, request: bytes) -> Any:
        child = self._ready_child()
        try:
            if self.warm_up:
                child.prepare(self.warm_up[0], (self.warm_up[1:], {}))
            child.prepare(target)
            child.calls += 1
            outcome = child.ask(request, self.time_limit)
        except ChildProcessError as failure:
            killed = child.process.returncode in (-signal.SIGTERM, -signal.SIGKILL, -signal.SIGHUP)
            is_full = shutil.disk_usage(tempfile.gettempdir()).free < _LEAST_ROOM
            self.close()
            if is_full:  # Blender's errors do not say so
                raise UserError(f"No space left in {tempfile.gettempdir()}") from None
            raise (_Killed if killed else TransientError)(str(failure)) from None
        except BaseException:
            self.close()  # After an interrupt, a late answer would be taken for the next call's.
            raise
        if isinstance(outcome, TransientError):  # a GPU's context does not survive a fault
            self.close()
        if isinstance(outcome, UserError):
            raise outcome
        return outcome

    def close(self) -> None:
        """End the child. A later call starts another."""
        if self._child is not None:
            self._child.end()
            self._child = None

    def _ready_child(self) -> "_Child":
        child = self._child
        if child is None or child.calls >= self.restart_after or child.process.poll() is not None:
            self.close()
            child = self._child = _Child()
        return child


class _Child:
    """The parent's handle on one child process."""

    def __init__(self) -> None:
        self.calls = 0
        self._loaded: set[str] = set()
        # A killed child cannot tidy up, so its temporary files go where the parent can.
        self._scratch = tempfile.TemporaryDirectory(prefix="cshapes-", ignore_cleanup_errors=True)
        self._pipe, far_end = Pipe()
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _BOOTSTRAP, str(far_end.fileno()), *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[far_end.fileno()],
                env={**os.environ, "TMPDIR": self._scratch.name},
            )

    def prepare(self, target: str, arguments: object = None) -> None:
        """Import `target` in the child, call it once if there are arguments, or raise UserError."""
        if target in self._loaded:
            return
        try:
            outcome = self.ask(pickle.dumps((target, arguments)), _START_TIME_LIMIT)
        except ChildProcessError as failure:
            verb = "run" if arguments else "import"
            raise UserError(f"Cannot {verb} {target}: {failure}") from None
        if isinstance(outcome, UserError):
            raise UserError(str(outcome))
        self._loaded.add(target)

    def ask(self, request: bytes, time_limit: float) -> Any:
        """The child's answer. A ChildProcessError says why there is none."""
        try:
            self._pipe.send_bytes(request)
            if not self._pipe.poll(time_limit):
                raise ChildProcessError(f"took longer than the time limit of {time_limit:g} s")
            outcome = self._pipe.recv()
        except (EOFError, ConnectionError):
            raise ChildProcessError(f"crashed ({self._cause_of_death()})") from None
        if isinstance(outcome, ChildProcessError):
            raise outcome
        return outcome

    def _cause_of_death(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout=5)
        status = self.process.returncode or 0
        return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"

    def end(self) -> None:
        """Kill the child: bpy's exit handlers may crash or hang, and nothing needs saving."""
        self.process.kill()
        self.process.wait()
        self._pipe.close()
        self._scratch.cleanup()


def _serve(descriptor: int) -> NoReturn:
    """The child's whole life: answer requests until the parent is gone."""
    if sys.platform == "linux":  # Even a child that hangs in native code dies with its parent.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    os.set_inheritable(descriptor, False)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pipeline").setLevel(logging.INFO)
    _SERVING.set()
    pipe = Connection(descriptor)
    try:
        while True:
            pipe.send_bytes(_answer(pipe.recv_bytes()))
    finally:
        os._exit(1)


def _answer(request: bytes) -> bytes:
    """A request's pickled result or error. A request without arguments only imports its target."""
    try:
        target, arguments = pickle.loads(request)
        function = pkgutil.resolve_name(target)
        return pickle.dumps(function(*arguments[0], **arguments[1]) if arguments else None)
    except UserError as error:
        return pickle.dumps(error)
    except Exception as error:
        traceback.print_exc()
        reason = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        of_machine = isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno)
        return pickle.dumps(UserError(reason) if of_machine else ChildProcessError(reason))
