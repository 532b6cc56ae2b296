"""The fingerprints of release 0.2.0, which left out each value that was at its default then."""
# ruff: noqa: C408

from collections.abc import Mapping
from typing import Any

from pipeline.experiments.runs import Run
from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.schema import Settings

Defaults = Mapping[str, Any]
# fmt: off
_RESNET = dict(input_size=224, width=64, blocks=(2, 2, 2, 2), stem="imagenet", grid=1, weights=None)
_RECIPE = dict(
    optimiser="adam", learning_rate=1e-4, decay="none", weight_decay=0, epochs=500, min_steps=0,
    batch_size=64, scored="last", exposures_per_job=1,
)
_FIELD = dict(_RECIPE, code=256, width=256, blocks=5, waves=0, near_weight=4, queries=2048)
_CLOUD = dict(_FIELD, code=512, width=512, cloud=2048)
_DEFAULTS: dict[str, Defaults] = dict(
    ViewSettings=dict(count=25, size=256),
    RgbSettings=dict(samples=16, denoise=True),
    SdfSettings=dict(backend="flood", samples=32_768, surface_points=100_000, resolution=256),
    ResNetSize=_RESNET,
    ViewRecipe=dict(_FIELD, encoder={}, background_depth=10, turns=False),
    CloudRecipe=_CLOUD,
    PlaneRecipe=dict(_CLOUD, plane=64, levels=5, filters=64),
    MapRecipe=dict(_RECIPE, encoder=dict(weights="timm/resnet18.a1_in1k"), epochs=100),
    ClassifierRecipe=dict(
        _RECIPE, encoder=dict(blocks=(3, 4, 6, 3), weights="timm/resnet34.tv_in1k"),
        optimiser="sgd", learning_rate=0.002, weight_decay=1e-5, epochs=5, batch_size=200,
        gdumb_steps=500, exposures_per_job=100,
    ),
    Schedule=dict(kind=..., classes="all", per_exposure=1, repeats=1, at_most=None),
    Run=dict(
        name=..., task=..., recipe=..., schedule=..., method="fine-tuning", data="objects",
        input="rgb", outputs=(), frame="vc", exemplars=0, exemplars_per_class=0,
        keeps_checkpoints=True, options={}, code="",
    ),
)
# fmt: on


def as_released(value: Any) -> Any:
    """Settings, or a run, as that release fingerprinted them."""
    if (defaults := _DEFAULTS.get(type(value).__name__)) is None:
        return value
    fields = {name: as_released(getattr(value, name)) for name in defaults}
    return {name: own for name, own in fields.items() if own != defaults[name]}


def has_released_form(run: Run) -> bool:
    """The image autoencoder has none here, since its scores were not those of today's SSIM."""
    return type(run.recipe).__name__ in _DEFAULTS


def stage_folders(settings: Settings, stage: str) -> list[str]:
    """One for each value that `corpus.up` may have had."""
    own = {"sketch": [], "rgb": [settings.rgb], "sdf": [settings.sdf]}[stage]
    sections = [as_released(s) for s in [settings.views] * (stage != "sdf") + own]  # type: ignore[operator]
    return [f"{stage}-{fingerprint(1, up, sections)}" for up in "yz"]
