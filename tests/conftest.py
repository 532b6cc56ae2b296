import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """A folder of real files, which cannot be shipped. docs/development.md gives its layout."""
    if "CSHAPES_TEST_DATA" not in os.environ:
        pytest.skip("set CSHAPES_TEST_DATA to a folder of real meshes to run this test")
    return Path(os.environ["CSHAPES_TEST_DATA"])
