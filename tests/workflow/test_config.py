"""No setting is dropped without a word."""

import pytest

from pipeline.errors import UserError
from pipeline.workflow.engine.config import read_config


@pytest.mark.parametrize(
    "words",
    [
        ["--config", "seeds=2", "--config", "pointnet={exposures_per_job: 1}"],
        ["--config=seeds=2", "-C", "pointnet={exposures_per_job: 1}", "-C", "pointnet={epochs: 2}"],
        ["--configfile", "seeds.yaml", "--configfile", "jobs.yaml"],
    ],
)
def test_repeated_options_are_merged(workshop, words):
    workshop.write("seeds.yaml", "seeds: 2")
    workshop.write("jobs.yaml", "pointnet: {exposures_per_job: 1}")
    assert workshop.jobs("-n", "clouds", *words)["evaluate"] == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("corpus: {up: z}\nseeds: 1\ncorpus: {}", "'corpus' is given twice, on lines 1 and 3"),
        ("runs:\n  a: {like: x}\n  'a': {like: y}", "'a' is given twice, on lines 2 and 3"),
        ("figures: [{title: a, title: b}]", "'title' is given twice;"),
        ('{"seeds": 1,\r\n"seeds": 2}', "'seeds' is given twice, on lines 1 and 2"),
    ],
)
def test_a_repeated_key_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UserError, match=f"mine.yaml: {message}"):
        read_config([tmp_path / "mine.yaml"], [])


def test_a_key_repeated_in_a_pair_is_refused_and_an_anchor_may_be_overridden(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="--config views: 'size' is given twice"):
        read_config([], ["views={size: 16, size: 32}"])
    (tmp_path / "config.yaml").write_text("a: &a {x: 1, y: 1}\nb: {<<: *a, x: 2}")
    assert read_config([], [])["b"] == {"x": 2, "y": 1}
