"""Starting Blender, and finding out beforehand whether it can start."""

import importlib.util
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from pipeline.errors import UserError

# What the bpy wheel links against and does not ship: the Debian and the Fedora package of each.
PACKAGES = {
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libICE.so.6": ("libice6", "libICE"),
    "libSM.so.6": ("libsm6", "libSM"),
    "libX11.so.6": ("libx11-6", "libX11"),
    "libXext.so.6": ("libxext6", "libXext"),
    "libXfixes.so.3": ("libxfixes3", "libXfixes"),
    "libXi.so.6": ("libxi6", "libXi"),
    "libXrender.so.1": ("libxrender1", "libXrender"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}


def import_blender(*, one_thread: bool) -> None:
    """Import bpy, in a `Worker`'s child. The first call decides for the life of the process.

    Whatever Cycles is told, Blender starts a thread for each core that it sees at its import.
    They spin between tasks, and so slow down the jobs next to this one.
    """
    if "bpy" in sys.modules:
        return
    cores = sorted(os.sched_getaffinity(0)) if one_thread and sys.platform == "linux" else []
    if cores:
        os.sched_setaffinity(0, [cores[os.getpid() % len(cores)]])
    try:
        importlib.import_module("bpy")
    except ImportError:
        require_blender()
        raise
    finally:
        for thread in Path("/proc/self/task").iterdir() if cores else ():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), cores)


def require_blender() -> None:
    """Raise a UserError that says what to install, if bpy or a library that it needs is missing."""
    spec = importlib.util.find_spec("bpy")
    if spec is None or spec.origin is None:
        raise UserError(
            "RGB views and scene files need Blender's bpy module, which is not installed. "
            "It needs Python 3.13: there, run `pip install 'bpy>=5.2,<5.3'`."
        )
    if missing := missing_libraries(spec.origin):
        raise UserError(_advice(missing))


def missing_libraries(binary: str) -> list[str]:
    """The shared libraries that `binary` needs and the loader cannot find. Empty without `ldd`."""
    try:
        listing = subprocess.run(["ldd", binary], capture_output=True, text=True, errors="replace")
    except OSError:
        return []
    return sorted(set(re.findall(r"(\S+) => not found", listing.stdout)))


def _advice(missing: list[str]) -> str:
    message = f"Blender needs system libraries that are missing: {', '.join(missing)}."
    if packages := [PACKAGES[name] for name in missing if name in PACKAGES]:
        debian, fedora = (" ".join(names) for names in zip(*packages, strict=True))
        message += (
            f"\nDebian or Ubuntu: `sudo apt-get install {debian}`. "
            f"Fedora: `sudo dnf install {fedora}`."
        )
    return message
