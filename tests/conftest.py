import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_cache_folder(tmp_path_factory):
    """The hashes of the tests' files are not remembered in the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def exact_floats():
    """A job flushes denormal numbers for its whole process, which Hypothesis would refuse."""
    yield
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)


@pytest.fixture(scope="session")
def real_data():
    """A folder of real files, which cannot be shipped. docs/development.md gives its layout."""
    if "CSHAPES_TEST_DATA" not in os.environ:
        pytest.skip("set CSHAPES_TEST_DATA to a folder of real meshes to run this test")
    return Path(os.environ["CSHAPES_TEST_DATA"])


@pytest.fixture(scope="session")
def snakemake():
    """Runs the workflow under the test preset, as a user would from the folder `cwd`."""

    def run(cwd, *arguments, ok=True, **config):
        settings = [f"{key}={value}" for key, value in ({"preset": "test"} | config).items()]
        command = [Path(sys.executable).with_name("cshapes"), "run", "--cores", "2", *arguments]
        done = subprocess.run(
            [*command, "--config", *settings], cwd=cwd, capture_output=True, text=True, check=False
        )
        output = done.stdout + done.stderr
        assert (done.returncode == 0) == ok, output
        return output

    return run


@pytest.fixture(scope="session")
def study_folder(tmp_path_factory, snakemake):
    """A folder in which the whole DAG has run, with the results in `results/test`."""
    folder = tmp_path_factory.mktemp("a study")
    snakemake(folder, "figures")
    return folder


@pytest.fixture(scope="session")
def plan_for(study_folder):
    """The plan of that study, with any settings changed."""

    def plan(**config):
        results = study_folder / "results" / "test"
        return Plan(Study.scan({"preset": "test", "results": results} | config))

    return plan
