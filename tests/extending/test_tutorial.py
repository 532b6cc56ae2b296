"""docs/tutorial.md, followed in an empty folder."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/tutorial.md").read_text()


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_tutorial_goes_from_nothing_to_a_latex_table(tmp_path):
    for language, name in (("python", "hard_replay.py"), ("yaml", "config.yaml")):
        assert block(language) == (ROOT / "examples/tutorial" / name).read_text()
        (tmp_path / name).write_text(block(language))
    printed = []
    for line in re.findall(r"^cshapes (.*)", PAGE, re.MULTILINE):
        words = shlex.split(line.replace("--cores all", "--cores 2"), comments=True)
        command = [Path(sys.executable).with_name("cshapes"), *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        printed.append(done.stdout)
    for file in re.findall(r"`(results/test/[\w/.-]+)`", PAGE):
        assert (tmp_path / file).exists()
    table = pd.read_csv(tmp_path / "results/test/figures/comparison-table.csv")
    latex = (tmp_path / "results/test/figures/comparison.tex").read_text()
    assert list(table["curve"]) == 2 * ["Fine-tuning", "EWC", "ER", "Hard replay"]
    for row in table.itertuples():
        assert re.search(rf"{row.curve}.*&.*{row.final:.3f}", latex)
    assert table["final"][4:].is_unique  # each method has trained in its own way
    assert f"{table['final'].iloc[-1]:.3f}" in printed[-1]
    scores = pd.read_csv(tmp_path / "results/test/scores.csv")
    assert sorted(scores["exposure"].unique()) == [0, 1, 2, 3]
