from pathlib import Path

import pytest
import yaml

from pipeline.errors import UserError
from pipeline.settings.load import load_settings
from pipeline.settings.reference import reference


def test_the_paper_preset_has_the_published_values():
    settings = load_settings({"preset": "paper"})
    sdfnet = settings.sdfnet
    assert (settings.views.count, settings.views.size, settings.seeds) == (25, 256, 3)
    assert (settings.sdf.samples, settings.sdf.surface_points) == (32_768, 100_000)
    assert (sdfnet.optimiser, sdfnet.learning_rate, sdfnet.decay) == ("adam", 1e-4, "none")
    assert (sdfnet.epochs, sdfnet.batch_size, sdfnet.queries, sdfnet.waves) == (500, 64, 2048, 0)
    assert (settings.scoring.samples, settings.scoring.scaling) == (300_000, "own")


def test_the_default_is_the_demo_in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = load_settings({"preset": None, "meshes": None, "seeds": "", "scoring": None})
    assert (settings.preset, settings.seeds) == ("demo", 1)
    assert settings.results == tmp_path / "results" / "demo"


def test_a_deep_change_keeps_its_neighbours():
    plain = load_settings({"preset": "paper"}).classifier
    changed = load_settings({"preset": "paper", "classifier": {"encoder": {"input_size": 64}}})
    assert changed.classifier == plain.but(encoder=plain.encoder.but(input_size=64))


def test_numbers_and_nulls_that_arrive_as_text():
    config = yaml.safe_load("sdfnet: {learning_rate: 1e-4, epochs: '7', encoder: {stem: '2'}}")
    config |= {"preset": "paper", "imagenet_baseline": {"weights": "null"}}
    settings = load_settings(config)
    assert (settings.sdfnet.learning_rate, settings.sdfnet.epochs) == (0.0001, 7)
    assert settings.sdfnet.encoder.stem == 2
    assert settings.imagenet_baseline.weights is None


def test_the_headline_threshold_is_always_scored():
    assert load_settings({"scoring": {"thresholds": [3, 0.5]}}).scoring.thresholds == (0.5, 1, 3)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"mehses": "x"}, "'mehses'; the nearest valid one is 'meshes'"),
        ({"sdfnet": {"learningrate": 1}}, "sdfnet: unknown key .* 'learning_rate'"),
        ({"preset": "full"}, "'full' is not one of paper, demo, test"),
        ({"seeds": 0}, "seeds: .*greater than 0, not 0"),
        ({"seeds": "three"}, "seeds: .*integer.*'three'"),
        ({"sdf": "flood"}, "sdf: .*dictionary"),
        ({"sdf": {"backend": "winding"}}, "sdf.backend: .*'flood' or 'mesh-to-sdf'"),
        ({"sdfnet": {"learning_rate": float("nan")}}, "sdfnet.learning_rate"),
        ({"sdfnet": {"queries": 10**6}}, "sdfnet.queries is more than the sdf.samples"),
        ({"sdfnet": {"encoder": {"frozen": "mostly"}}}, "sdfnet.encoder.frozen"),
        ({"meshes": "nowhere"}, "meshes: .*nowhere does not exist"),
        ({"images": ["nowhere"]}, "images: .*nowhere does not exist"),
        ({"backgrounds": __file__}, "backgrounds: .* is a file"),
        ({"results": __file__}, "results: .* is a file"),
        ({"meshes": ".", "results": "inside"}, "results: must not lie inside meshes"),
    ],
)
def test_a_bad_setting_is_named(config, message):
    with pytest.raises(UserError, match=message):
        load_settings(config)


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "settings.md"
    assert page.read_text() == reference(), "run `make docs`"
