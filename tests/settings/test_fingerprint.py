from pydantic import create_model

from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.recipes import MapRecipe, ResNetSize


def test_a_new_setting_renames_nothing_until_it_is_used():
    later = create_model("Later", __base__=MapRecipe, dropout=(float, 0.0))
    assert fingerprint(later(epochs=3)) == fingerprint(MapRecipe(epochs=3))
    assert fingerprint(later(epochs=3, dropout=0.1)) != fingerprint(MapRecipe(epochs=3))


def test_dropping_default_weights_is_a_change():
    assert fingerprint(MapRecipe(encoder=ResNetSize())) != fingerprint(MapRecipe())
