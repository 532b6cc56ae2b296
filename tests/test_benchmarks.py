"""The benchmark's peers do the work that they stand for, and its command writes a table."""

import json
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from benchmarks.measuring import compared, python_profile, report
from benchmarks.scoring import usual_scores


def test_a_ratio_under_its_target_is_called_missed():
    assert compared("work", 4.99, 1, 5).target == "5x: **missed**"
    assert compared("work", 0.5, 0.02, 25)[1:5] == ("0.5 s", "20 ms", "25.0x", "25x: met")


def test_only_a_missed_target_gets_a_profile():
    def busy():
        for _ in range(300_000):
            pass

    profile = partial(python_profile, lambda: busy())
    text = report([compared("slow", 2, 1, 3, profile), compared("fast", 4, 1, 3, profile)])
    assert re.findall(r"## Profile: (\w+)\n\n```\n.*\.(\w+)\n", text) == [("slow", "busy")]


def test_the_usual_scores_by_hand():
    truth, up = np.array([[-0.5, 0, 0], [0.5, 0, 0]]), np.array([[0, 1.0, 0]] * 2)
    scores = usual_scores(
        truth + np.array([[0, 0, 0], [0, 0.03, 0]]), -up, truth, up, published=False
    )
    assert (scores["fscore@2"], scores["fscore@5"]) == (0.5, 1)
    assert (scores["chamfer"], scores["normal_consistency"]) == pytest.approx((0.03, 1))


def test_the_command_writes_the_rows_asked_for(tmp_path):
    output = tmp_path / "table.md"
    command = [sys.executable, "-m", "benchmarks", "--row", "sketches", "--output", output]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    title, _, _, _, row = output.read_text().splitlines()
    assert title.startswith("3 meshes of the built-in corpus")
    assert row.startswith("| 25 sketch views")


def test_the_gpu_benchmark_rehearses_without_blender_or_snakemake(tmp_path):
    for name in ("bpy", "snakemake"):
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    root, output = Path(__file__).parents[1], tmp_path / "gpu.md"
    options = ["--rehearse", "--model", "ConvSDFNet", "--steps", "120", "--output", output]
    command = [sys.executable, "-m", "benchmarks.gpu", *options]
    subprocess.run(command, cwd=root, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True)
    figures = json.loads(output.with_suffix(".json").read_text())["ConvSDFNet"]
    assert figures["resumed"] == figures["error float32"] == 0 < figures["error bfloat16"]
    assert figures["score"] > figures["untrained"]
