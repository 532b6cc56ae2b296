from pydantic import create_model

from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.recipes import MapRecipe, ResNetSize


def test_a_new_setting_renames_nothing_while_it_is_none():
    later = create_model("Later", __base__=MapRecipe, dropout=(float | None, None))
    assert fingerprint(later(epochs=3)) == fingerprint(MapRecipe(epochs=3))
    assert fingerprint(later(epochs=3, dropout=0)) != fingerprint(MapRecipe(epochs=3))


def test_a_changed_default_matches_no_old_name():
    later = create_model("Later", __base__=MapRecipe, epochs=(int, 7))
    assert fingerprint(later()) == fingerprint(MapRecipe(epochs=7)) != fingerprint(MapRecipe())


def test_dropping_default_weights_is_a_change():
    assert fingerprint(MapRecipe(encoder=ResNetSize())) != fingerprint(MapRecipe())
