"""Pins what `put_first` uses of Snakemake."""

import subprocess
import sys
from pathlib import Path

SNAKEFILE = """
from pipeline.workflow.engine.priority import put_first
onstart:
    put_first(workflow, "headline")
rule all:
    input: "a.other", "b.other", "headline"
rule other:
    output: touch("{name}.other")
    priority: 5
    shell: "echo other >> order"
rule data:
    output: touch("data")
    shell: "echo data >> order"
rule headline:
    input: "data"
    output: touch("headline")
    shell: "echo headline >> order"
"""


def test_a_rule_goes_first_with_all_that_it_waits_for_and_becomes_no_target(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    command = [Path(sys.executable).with_name("snakemake"), "-c1", "--scheduler", "greedy"]
    for target in ("a.other", "all"):
        subprocess.run([*command, target], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "order").read_text().split() == ["other", "data", "headline", "other"]
