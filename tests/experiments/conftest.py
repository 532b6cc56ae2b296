import pytest
import yaml

from pipeline.errors import UserError
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan

RUNS = {
    "SDFNET": "sdfnet-vc-2.5d-single",
    "RGB": "sdfnet-vc-rgb-single",
    "CLASSIFIER": "classifier-single-fine-tuning",
}


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """The plan of a config as it is typed, under the test preset and in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def made(text="{}", **settings):
        for short, name in RUNS.items():
            text = text.replace(short, name)
        return Plan(Study.scan({"preset": "test"} | settings | yaml.safe_load(text)))

    return made


@pytest.fixture
def refusal(plan):
    """The one line with which a config is refused."""

    def message(text, **settings):
        with pytest.raises(UserError) as raised:
            plan(text, **settings)
        assert "\n" not in str(raised.value)
        return str(raised.value)

    return message
