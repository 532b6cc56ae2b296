"""Where meshes are found and how they are shared out."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from pipeline.settings.section import Section


class CorpusSettings(Section):
    """How meshes are found and shared out among jobs."""

    up: Literal["auto", "y", "z"] = "auto"
    """The axis that points up in the files under `meshes`. auto: z in ModelNet and GSO, else y."""
    aligned: bool | None = None
    """The objects of a class face one way, so object-centred claims get verdicts. Empty: true of
    ShapeNet, ABO and the built-in corpus."""
    stratified: bool = False
    """Split each class 70/10/20 by itself, so that a small one has objects in every split. Adding
    a mesh may then move others."""
    shard_size: PositiveInt = 256
    """Objects in one job, at most."""
    time_limit: PositiveFloat = 900
    """Seconds that one stage may spend on one object before skipping it."""
    max_skipped: float = Field(default=0.5, ge=0, le=1)
    """A study stops if it skips a larger share of a class, and more than two of its objects."""
    builtin_classes: int = Field(default=16, ge=1, le=16)
    """Classes of the built-in corpus."""
    builtin_objects: PositiveInt = 200
    """Objects in each built-in class."""
