"""Runs, figures and code that a config declares, as the controller sees them."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from pipeline.errors import UserError
from pipeline.experiments.methods import BUILT_IN_METHODS
from pipeline.experiments.user_figures import RULES
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan

SDFNET = "sdfnet-vc-2.5d-single"
MINE = """
import torch
from pipeline import FineTuning

class Mine(FineTuning):
    def learn(self, exposure):
        from tools.rates import RATE
        return RATE * self.options["share"]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("mine.py", MINE)
    write("other.py", "from pipeline import FineTuning as Other")
    write("tools/rates.py", "from .base import RATE")
    write("tools/base.py", "RATE = 1")
    write("broken.py", "x = 1\nclass Mine(:")


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def plan(text="{}"):
    return Plan(Study.scan({"preset": "test"} | yaml.safe_load(text.replace("SDFNET", SDFNET))))


def names(*runs):
    text = ", ".join(f"{name}: {{like: SDFNET, method: '{method}'}}" for name, method in runs)
    made = plan(f"runs: {{{text}}}")
    return {run_seed.name for run_seed in made.run_seeds(made.runs.values())}


def test_a_run_is_its_model_with_just_the_changes():
    made = plan("""
        runs:
          a: {like: SDFNET, method: 'mine:Mine', exemplars: '6', options: {share: 1e-2}}
          b.2: {like: a, recipe: {encoder: {width: '4'}}, options: }
        figures: {mine: {metrics: fscore@2, over: [seen, future], curves: {0: SDFNET, 6: a}}}
    """)
    paper, a, b = (made.runs[name] for name in (SDFNET, "a", "b.2"))
    assert (a.recipe, a.schedule, a.task) == (paper.recipe, paper.schedule, paper.task)
    assert (b.method, b.exemplars, b.options) == ("mine:Mine", 6, {"share": 0.01})
    assert b.recipe == a.recipe.but(encoder=a.encoder.but(width=4))
    figures = made.study.figures
    shown = [(panel.metric, panel.over, panel.curves[1].label) for panel in figures["mine"].panels]
    assert shown == [("fscore@2", "seen", "6"), ("fscore@2", "future", "6")]
    assert figures["b_2"].runs == [a, b]
    assert Study.thaw(made.study.freeze()).figures == figures


def test_a_classifier_that_is_declared_like_the_papers_gdumb_is_that_run():
    runs = plan(
        "runs: {a: {like: classifier-single-fine-tuning, method: gdumb, exemplars: 4}}"
    ).runs
    assert runs["a"] == replace(runs["classifier-single-gdumb-4"], name="a")


@pytest.mark.parametrize(
    ("file", "text", "retrains"),
    [
        ("mine.py", f'\ufeff"""Mine."""\n# A comment\n{MINE}'.replace("\n", "\r\n"), False),
        ("mine.py", MINE.replace("RATE *", "RATE +"), True),
        ("tools/base.py", "RATE = 2", True),
        ("tools/unused.py", "RATE = 2", False),
    ],
)
def test_an_edit_renames_just_the_runs_that_use_the_code(file, text, retrains):
    runs = ("a", "mine:Mine"), ("b", "other:Other")
    before, paper = names(*runs), plan()
    write(file, text)
    assert [name.split("-")[0] for name in names(*runs) - before] == ["a"] * retrains
    assert {run_seed.name for run_seed in paper.run_seeds(paper.runs.values())} < before


def test_an_installed_package_counts_and_its_libraries_do_not(monkeypatch):
    write("site-packages/lab/__init__.py", "raise SystemExit")
    write("site-packages/lab/ideas.py", "import library\nfrom . import parts\nIdea = parts.Part")
    write("site-packages/lab/parts.py", "Part = 1")
    write("site-packages/library.py", "")
    monkeypatch.syspath_prepend(Path("site-packages").absolute())
    code = plan("runs: {a: {like: SDFNET, model: 'lab.ideas:Idea'}}").study.code
    assert set(code["lab.ideas:Idea"]) == {"lab", "lab.ideas", "lab.parts"}


def test_a_job_imports_the_code_as_it_was_frozen_and_the_controller_imports_none():
    write("mine.py", "from tools.rates import RATE\ndef Mine():\n    raise KeyError(RATE)\n")
    frozen = plan("runs: {a: {like: SDFNET, method: 'mine:Mine'}}").study.freeze()
    assert "mine" not in sys.modules
    write("tools/base.py", "RATE = 2")
    write("mine.py", "")
    job = (
        "import sys, pathlib, traceback; from pipeline.workflow.plan.study import Study\n"
        "Study.thaw(pathlib.Path(sys.argv[1])).figures; assert 'torch' not in sys.modules\n"
        "sys.excepthook = traceback.print_exception; import mine; mine.Mine()"
    )
    done = subprocess.run([sys.executable, "-Pc", job, frozen], capture_output=True, text=True)
    assert 'mine.py", line 3, in Mine\n    raise KeyError(RATE)\nKeyError: 1' in done.stderr


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ("method: 'mien:Mine'", "runs.a.method: there is no mien.py in"),
        ("method: 'mine:Mien'", "unknown object 'Mien'; the nearest valid one is 'Mine'"),
        ("method: 'mine.py:Mine'", "write mine:Mine"),
        ("method: 'broken:Mine'", r"broken.py, line 2: "),
        ("method: 'code:Mine'", "the module name 'code' is taken"),
        ("model: mine", "runs.a.model: 'mine' is not module:object"),
        ("method: gsmrt", "nearest valid one is 'gsmart'"),
        ("method: gsmart", "needs exemplars"),
        ("method: icarl, exemplars: 4", "is for classifiers"),
        ("exemplars: 4", "keeps no exemplars"),
        ("method: gdumb, exemplars: 4, exemplars_per_class: 1", "not both"),
        ("metod: gsmart", "runs.a: unknown key 'metod'; the nearest valid one is 'method'"),
        ("recipe: {epoch: 1}", "runs.a: recipe: unknown key 'epoch'.* 'epochs'"),
        ("recipe: {queries: 9999}", "queries is more than the sdf.samples"),
        ("method: 'mine:Mine', options: {shar: 1}", "mentions 'shar'"),
    ],
)
def test_a_bad_run_is_named_in_one_line(run, message):
    with pytest.raises(UserError, match=message) as raised:
        plan(f"runs: {{a: {{like: SDFNET, {run}}}}}")
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("runs: {a: {like: sdfnet-vc-2.5-single}}", f"nearest valid one is '{SDFNET}'"),
        ("runs: {a: {method: gdumb}}", "runs.a.like: is missing"),
        ("runs: {SDFNET: {like: SDFNET}}", "is taken"),
        ("runs: {a: {like: SDFNET}, A: {like: SDFNET}}", "is taken"),
        ("runs: {../a: {like: SDFNET}}", "a name starts with a letter"),
        ("figures: {fig3a: {curves: {a: SDFNET}}}", "is taken"),
        ("figures: {train: {curves: {a: SDFNET}}}", "is taken"),
        ("figures: {draw_a: {curves: {a: SDFNET}}, a: {curves: {a: SDFNET}}}", "is taken"),
        ("figures: {a-table: {curves: {a: SDFNET}}}", "cannot end in -table"),
        ("figures: {a.b: {curves: {a: SDFNET}}}", "a name starts with a letter"),
        ("figures: {a: {curves: {a: mine}}}", "figures.a: unknown run 'mine'"),
        ("figures: {a: {curves: {a: SDFNET}, metrics: iou}}", "has no 'iou', only .*fscore@1"),
        ("figures: {a: {curves: {a: SDFNET, b: uresnet-depth-core}}}", "has no 'fscore@1'"),
        ("figures: {a: {curves: {a: SDFNET}, over: held-out}}", "not scored on held-out"),
    ],
)
def test_a_bad_name_or_figure_is_refused(config, message):
    with pytest.raises(UserError, match=message):
        plan(config)


def test_the_names_that_the_controller_knows_are_current():
    from pipeline.learning.methods import METHODS

    assert set(BUILT_IN_METHODS) == set(METHODS)
    root = Path(__file__).parents[2]
    text = "\n".join(path.read_text() for path in [root / "Snakefile", *root.glob("rules/*.smk")])
    assert set(re.findall(r"^\s*rule (\w+):", text, re.MULTILINE)) <= RULES
