import pytest

from tests.formats.gltf.builder import Gltf


@pytest.fixture
def gltf():
    return Gltf()


@pytest.fixture
def glb(tmp_path):
    (tmp_path / "it's {a} $café 100%25").mkdir()
    return tmp_path / "it's {a} $café 100%25/a.glb"
