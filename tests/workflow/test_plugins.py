"""A run is named after each of the user's modules that it loads, however it does so."""

import os
import sysconfig

from pipeline.settings.code import find_sources

METHOD = """
import importlib, importlib.util, pathlib, runpy, sys
from pipeline import FineTuning

sys.path.insert(0, "../elsewhere")
import by_path

class Mine(FineTuning):
    def learn(self, exposure):
        importlib.import_module("lab.heads." + "by_name")
        runpy.run_path(str(pathlib.Path(__file__).with_name("by_file.py")))
        spec = importlib.util.spec_from_file_location("x", "../elsewhere/by_spec.py")
        spec.loader.exec_module(importlib.util.module_from_spec(spec))
        exec(pathlib.Path("by_text.py").read_text())
        super().learn(exposure)
"""
LOADED = (
    *("../elsewhere/by_path.py", "../elsewhere/by_spec.py", "../elsewhere/deeper.py"),
    *("lab/heads/by_name.py", "lab/by_file.py", "by_text.py"),
)


def test_each_loaded_module_renames_the_run_and_no_other_does(workshop, monkeypatch):
    workshop.write("lab/mine.py", METHOD)
    files = [workshop.write(name, "RATE = 1\n") for name in (*LOADED, "lab/unused.py")]
    files[0].write_text("import deeper\n")
    workshop.configure(runs={"own": {"like": "sdfnet-vc-points-single", "method": "lab.mine:Mine"}})
    workshop.run("own")
    assert "Nothing to be done" in workshop.run("own")

    monkeypatch.chdir(workshop.folder)
    (trained,) = workshop.results.glob("cache/runs/own-*")

    def is_current():
        plan = workshop.plan()
        return plan.run_seed(plan.runs["own"], 0).name == trained.name

    for file in files:
        text = file.read_text()
        file.write_text(f"{text}# a remark\n")
        assert is_current()
        file.write_text(f"{text}MORE = 2\n")
        assert is_current() == (file.name == "unused.py"), file
        file.write_text(text)
    assert is_current()


def test_a_module_on_pythonpath_is_part_of_the_sources(tmp_path, monkeypatch):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/losses.py").write_text("")
    (tmp_path / "mine.py").write_text("import losses, numpy\nclass Mine: ...")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(["shared", sysconfig.get_path("purelib")]))
    assert find_sources("mine:Mine").keys() == {"mine", "losses"}
