"""From a schedule's `domains` key to the domains of a run."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Self

from PIL import ImageColor
from pydantic import ConfigDict, Field, NonNegativeInt, model_validator

from pipeline.errors import UserError
from pipeline.experiments.catalogue import Catalogue
from pipeline.experiments.domains import Domain
from pipeline.experiments.runs import Run
from pipeline.settings.declarations import about, showing
from pipeline.settings.section import Section
from pipeline.store.objects import Item

FORM = (
    "write domains: [clean, {name: noisy, depth_noise: 0.02}, {elevation: [20, 90]}, "
    "{azimuth: [0, 180]}, {backgrounds: FOLDER}, {pixel_noise: 0.1}]"
)
UNCHANGED = ("clean", "default", "original")
SPELLINGS = {"background": "backgrounds", "viewpoint": "viewpoints", "view": "views"}
COLOUR = re.compile(r"(?i)black|white|gr[ae]y|red|green|blue|#[0-9a-f]{6}")
Elevation = Annotated[float, Field(ge=-90, le=90)]
Deviation = Annotated[float, Field(ge=0, le=1)]


class UserDomain(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = Field(default="", max_length=64)
    elevation: tuple[Elevation, Elevation] | None = None
    azimuth: tuple[float, float] | None = None
    views: tuple[NonNegativeInt, ...] = ()
    backgrounds: str = ""
    depth_noise: Deviation = 0
    normal_noise: Deviation = 0
    pixel_noise: Deviation = 0

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if ":" in self.name:
            raise ValueError("a name cannot hold a colon")
        if self.elevation and self.elevation[0] >= self.elevation[1]:
            raise ValueError("an elevation goes from the lower angle to the higher")
        if self.azimuth and self.azimuth[0] == self.azimuth[1]:
            raise ValueError("an azimuth goes from one angle to another")
        return self

    @property
    def changes(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True, exclude={"name"})


def declared_domains(
    declared: Any, run: Run, classes: Sequence[str], catalogue: Catalogue
) -> tuple[Domain, ...]:
    """One for each exposure. A name by itself brings an earlier domain back."""
    if isinstance(declared, dict):
        declared = [entry for key, value in declared.items() for entry in _entries(key, value)]
    if not (isinstance(declared, list) and declared):
        raise UserError(FORM)
    known, taught = dict[str, Domain](), []
    for entry in declared:
        if isinstance(entry, str | int) and str(entry) in known:
            taught.append(known[str(entry)])
            continue
        given = _checked(entry, run)
        name = given.name or _described(given)
        with about(name):
            domain = _domain(name, given, run, catalogue)
            _check_views(domain, classes, catalogue)
            if known.setdefault(name, domain) != domain:
                raise UserError("two different domains have this name")
            for other in known.values():
                if other != domain and replace(other, name=name) == domain:
                    raise UserError(f"it does not differ from '{other.name}'")
        taught.append(domain)
    return tuple(taught)


def _entries(key: str, value: Any) -> list[dict[str, Any]]:
    """`noisy: {depth_noise: 0.02}` is one domain, and `depth_noise: [0, 0.02]` is two."""
    if isinstance(value, list):
        return [{key: each} for each in value]
    return [{"name": key} | _as_keys(value)]


def _as_keys(entry: Any) -> dict[str, Any]:
    if entry is None or entry in UNCHANGED:
        return {}
    if not isinstance(entry, dict):
        raise UserError(f"'{entry}' does not say what changes; {FORM}")
    return entry


def _checked(entry: Any, run: Run) -> UserDomain:
    spellings = SPELLINGS | {"noise": "depth_noise" if run.input == "2.5d" else "pixel_noise"}
    keys = {"name": entry} if entry in UNCHANGED else _as_keys(entry)
    if len(keys) == 1 and not keys.keys() & {*UserDomain.model_fields, *spellings, "viewpoints"}:
        ((name, inner),) = keys.items()
        if isinstance(inner, dict):  # - noisy: {depth_noise: 0.02}
            keys = {"name": name} | inner
    keys = {spellings.get(k, re.sub("[- ]", "_", k)): value for k, value in keys.items()}
    for heading in ("viewpoints", "views"):
        if isinstance(keys.get(heading), dict):
            keys |= keys.pop(heading)
    with showing(FORM):
        return UserDomain.checked(**keys)


def _described(given: UserDomain) -> str:
    def words(key: str, value: Any) -> str:
        if key == "backgrounds":
            return f"on {value.rstrip('/').rpartition('/')[2].replace(':', ' ')}"
        numbers = [f"{number:g}" for number in (value if isinstance(value, tuple) else [value])]
        return f"{key.replace('_', ' ')} {(' ' if key == 'views' else ' to ').join(numbers)}"

    return ", ".join(words(*change) for change in given.changes.items()) or UNCHANGED[0]


def _domain(name: str, given: UserDomain, run: Run, catalogue: Catalogue) -> Domain:
    changes, (seen, possible) = given.changes, _possible_changes(run)
    for key in changes.keys() - possible:
        only = f"only {', '.join(possible)} can" if possible else "nothing can"
        raise UserError(f"{key} cannot apply to a run that sees {seen}; {only}")
    if backgrounds := changes.pop("backgrounds", ""):
        if stamp := catalogue.photographs(backgrounds):
            changes["photographs"] = stamp
        elif COLOUR.fullmatch(backgrounds):
            changes["colour"] = ImageColor.getrgb(backgrounds)
        else:
            raise UserError(
                f"backgrounds: {backgrounds} is neither a folder nor a colour (white, '#808080')"
            )
    return Domain(name, **changes)


def _possible_changes(run: Run) -> tuple[str, tuple[str, ...]]:
    viewpoints = ("elevation", "azimuth", "views")
    if run.data in ("images", "inaturalist"):
        return "an image data set", ("pixel_noise",)
    if run.input == "rgb":
        return "RGB renders", (*viewpoints, "backgrounds", "pixel_noise")
    if run.input == "2.5d":
        return "depth and normals", (*viewpoints, "depth_noise", "normal_noise")
    return "point clouds", viewpoints if run.frame == "vc" else ()


def _check_views(domain: Domain, classes: Sequence[str], catalogue: Catalogue) -> None:
    settings, count = catalogue.settings, catalogue.settings.views.count
    if max(domain.views, default=0) >= count:
        raise UserError(f"views are numbered 0 to {count - 1}; for angles, give an azimuth")
    for split in ("train", settings.scoring.split) if domain.limits_views else ():
        objects = (found for name in classes for found in catalogue.corpus.by_class[name])
        items = (Item(o.class_name, o.id) for o in objects if o.split == split and not o.problem)
        if not any(domain.views_of(item, count) for item in items):
            raise UserError(f"no {split} object has a view in it; widen it or raise views.count")
