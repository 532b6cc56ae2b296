"""Seeds by run, and the figures that are built only on request."""

import pytest
import yaml

from pipeline.settings import load
from pipeline.workflow.plan.reporting import wanted_figures

SDFNET, OCCNET = "sdfnet-vc-2.5d-single", "occnet-vc-2.5d-single"


@pytest.fixture
def seeds(plan, tmp_path, monkeypatch):
    """Of SDFNet and OccNet, under a preset that gives SDFNet three."""
    presets = yaml.safe_load(load.PRESETS.read_bytes())
    presets["test"]["seeds_of"] = {SDFNET: 3}
    monkeypatch.setattr(load, "PRESETS", tmp_path / "presets.yaml")
    load.PRESETS.write_text(yaml.safe_dump(presets))

    def counted(text):
        made = plan(text)
        return [len(made.run_seeds([made.runs[name]])) for name in (SDFNET, OCCNET)]

    return counted


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("{}", [3, 1]),
        ("seeds: 1", [1, 1]),
        ("seeds: 2", [2, 2]),
        ("seeds_of: {occnet-*: 4}", [3, 4]),
        ("{seeds: 2, seeds_of: {SDFNET: 5}}", [5, 2]),
        ("seeds_of: {SDFNET: 5, '*-single': 2}", [5, 2]),
    ],
)
def test_a_run_has_its_own_number_of_seeds_or_the_studys(seeds, config, expected):
    assert seeds(config) == expected


def test_a_misspelt_run_is_refused(refusal):
    assert SDFNET in refusal("seeds_of: {sdfnet-vc-25d-single: 2}")
    assert "scoring.at_every_exposure" in refusal("scoring: {at_every_exposure: nothing-*}")


def test_a_run_lends_its_features_for_each_seed_of_the_borrower(plan):
    made = plan("seeds_of: {nearest-mean-shape: 2}")
    kept = {(each.run.name, each.seed) for each in made.every_run_seed}
    assert ("sdfnet-vc-rgb-core", 1) in kept
    assert (SDFNET, 1) not in kept


def test_a_figure_on_request_is_not_among_the_figures(plan):
    made = plan()
    assert "pixelsdf-schedules" not in [f.name for f in wanted_figures(made, ["figures"])]
    assert [f.name for f in wanted_figures(made, ["pixelsdf-schedules"])] == ["pixelsdf-schedules"]
