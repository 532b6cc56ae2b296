import os
import subprocess
import sys

import pytest

from pipeline.blender import missing_libraries, require_blender
from pipeline.errors import MeshError, UserError
from pipeline.worker import Worker

ADVICE = r"(?s)libSM.so.6, libXi.so.6, libodd.so.1.*apt-get install libsm6 libxi6`.*libSM libXi`"


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """A bpy that does not load, and an ldd that says why."""
    (tmp_path / "bpy.py").write_text("raise ImportError('libXi.so.6: cannot open shared object')")
    listing = [f"{name} => not found" for name in ("libXi.so.6", "libSM.so.6", "libodd.so.1")]
    listing += [listing[0], "libm.so.6 => /lib/libm.so.6 (0x7f)"]
    (tmp_path / "ldd").write_text("#!/bin/sh\n" + "".join(f"echo '\t{x}'\n" for x in listing))
    (tmp_path / "ldd").chmod(0o755)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)


def test_missing_libraries_are_named_with_their_packages(bare_machine):
    with pytest.raises(UserError, match=ADVICE):
        require_blender()


def test_a_failed_import_gives_the_same_advice(bare_machine):
    with Worker(60, 1) as worker, pytest.raises(UserError, match=ADVICE) as caught:
        worker.call("pipeline.blender:import_blender", one_thread=True)
    assert not isinstance(caught.value, MeshError)


def test_an_absent_bpy_names_the_python_version(monkeypatch):
    monkeypatch.setitem(sys.modules, "bpy", None)
    with pytest.raises(UserError, match=r"not installed.*Python 3\.13"):
        require_blender()


def test_a_system_without_ldd_is_trusted(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert missing_libraries(sys.executable) == []


@pytest.mark.skipif(sys.version_info[:2] != (3, 13), reason="bpy needs Python 3.13")
def test_the_check_passes_without_importing_bpy():
    code = (
        "import sys; from pipeline.blender import require_blender; "
        "require_blender(); assert 'bpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
