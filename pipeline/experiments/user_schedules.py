"""From a run's `schedule` key to a Schedule."""

from dataclasses import replace
from itertools import dropwhile
from typing import Any

from pydantic import Field, PositiveInt

from pipeline.errors import UserError
from pipeline.experiments.catalogue import Catalogue
from pipeline.experiments.class_orders import is_order_file
from pipeline.experiments.runs import Run
from pipeline.experiments.schedules import Exposures, Schedule, class_order, in_groups
from pipeline.experiments.streams import Stream
from pipeline.experiments.user_domains import declared_domains
from pipeline.settings.declarations import about, showing
from pipeline.settings.section import Section, unknown

FORMS = (
    "a schedule is a list of exposures such as [[chair, table], [car]], an .npz file, batch, "
    "{sizes: [4, 1, 1]}, {stream: {blur: 0.2}} or {domains: [clean, {depth_noise: 0.02}]}"
)
KEYS = ("classes", "sizes", "stream", "domains")
SPELLINGS = {
    "overlap": "blur",
    "length": "exposures",
    "steps": "exposures",
    "classes_per_exposure": "sizes",
    "file": "classes",
    "npz": "classes",
    "order": "classes",
}
MOST_EXPOSURES = 10_000


class UserStream(Section):
    blur: float = Field(default=0.2, ge=0, le=0.9)
    exposures: int | None = Field(default=None, ge=1, le=MOST_EXPOSURES)


class UserSizes(Section):
    sizes: tuple[PositiveInt, ...] = Field(min_length=1)


def declared_schedule(declared: Any, like: Run, catalogue: Catalogue) -> Schedule:
    """It teaches the classes that `like` does, unless it names some."""
    if declared == "batch":
        return as_batch(like, catalogue)
    keys, run = _by_key(declared), like
    if "classes" in keys:
        listed = _listed(keys["classes"], like, catalogue)
        run = replace(run, schedule=Schedule("listed", like.schedule.classes, listed=listed))
    if "sizes" in keys:
        run = replace(run, schedule=_sized(keys["sizes"], run, catalogue))
    if "stream" in keys:
        with about("stream"):
            return _stream(keys["stream"], run, catalogue)
    if "domains" in keys:
        whole = replace(as_batch(run, catalogue), kind="domains")
        with about("domains"):
            classes = whole.pool(*catalogue.classes(run.data))
            return replace(
                whole, domains=declared_domains(keys["domains"], run, classes, catalogue)
            )
    return run.schedule


def as_batch(run: Run, catalogue: Catalogue) -> Schedule:
    """All that a run is taught, in one exposure."""
    schedule, offered = run.schedule, catalogue.classes(run.data)
    domains = tuple(sorted(set(schedule.domains), key=lambda domain: domain.name))
    batch = Schedule("batch", schedule.classes, at_most=schedule.at_most, domains=domains)
    taught = sorted(schedule.pool(*offered))
    return batch if taught == sorted(batch.pool(*offered)) else replace(batch, only=tuple(taught))


def _by_key(declared: Any) -> dict[str, Any]:
    """With the grouping of a stream beside it, where it may be written too."""
    if isinstance(declared, list) or is_order_file(declared):
        return {"classes": declared}
    if declared == "stream":
        return {"stream": {}}
    if not (isinstance(declared, dict) and declared):
        raise UserError(f"'{declared}' is no schedule; {FORMS}")
    keys = _respelt(declared)
    if isinstance(keys.get("exposures"), list):
        keys["classes"] = keys.pop("exposures")
    if isinstance(keys.get("stream"), dict):
        stream = keys["stream"] = _respelt(keys["stream"])
        keys |= {key: stream.pop(key) for key in ("classes", "sizes") if key in stream}
    for key in keys.keys() - KEYS:
        raise UserError(f"{unknown('key', key, KEYS)}; {FORMS}")
    if "domains" in keys and keys.keys() & {"sizes", "stream"}:
        raise UserError("each domain holds every class, so it takes neither sizes nor a stream")
    return keys


def _respelt(keys: dict[str, Any]) -> dict[str, Any]:
    return {SPELLINGS.get(key, key): value for key, value in keys.items()}


def _listed(declared: Any, run: Run, catalogue: Catalogue) -> Exposures:
    if not is_order_file(declared):
        if not (isinstance(declared, list) and declared):
            raise UserError(f"it names no classes; {FORMS}")
        declared = [row if isinstance(row, list) else [row] for row in declared]
        for number, row in enumerate(declared, 1):
            if not row or not all(isinstance(key, str | int | float) for key in row):
                raise UserError(f"exposure {number} is no list of classes; {FORMS}")
    exposures = catalogue.exposures(run.data, declared)
    if len(exposures) > MOST_EXPOSURES:
        raise UserError(f"it has {len(exposures):,} exposures, and the limit is {MOST_EXPOSURES:,}")
    return exposures


def _sized(declared: Any, run: Run, catalogue: Catalogue) -> Schedule:
    """A last `...`, or a single number, repeats until no class is left."""
    written = declared if isinstance(declared, list) else [declared, "..."]
    goes_on = written[-1:] in (["..."], ["…"])
    with showing("write sizes: [4, 1, 1], or [4, 2, ...] to go on until no class is left"):
        sizes = UserSizes.checked(sizes=written[: -1 if goes_on else None]).sizes
    schedule, taught = run.schedule, run.schedule.pool(*catalogue.classes(run.data))
    if (needed := sum(sizes[:-1]) + 1 if goes_on else sum(sizes)) > len(taught):
        raise UserError(f"sizes: these need {needed} classes, and there are {len(taught)}")
    count = None if goes_on else needed
    if schedule.listed:
        listed = in_groups(taught[:count], sizes[-1], sizes)
        return Schedule("listed", schedule.classes, listed=listed)
    kept = class_order(taught, "subset", catalogue.first(run.data))[:count]
    only = tuple(sorted(kept)) if len(kept) < len(taught) else schedule.only
    uneven = tuple(dropwhile(lambda size: size == sizes[-1], sizes[::-1]))[::-1]
    return Schedule(
        "single", schedule.classes, sizes[-1], at_most=schedule.at_most, only=only, sizes=uneven
    )


def _stream(declared: Any, run: Run, catalogue: Catalogue) -> Schedule:
    """Its turns are the exposures that the run would have without it."""
    if not isinstance(declared, dict):
        declared = {} if str(declared).lower() in ("true", "none") else {"blur": declared}
    inherited = vars(run.schedule.stream) if run.schedule.stream else {}
    with showing("write stream: {blur: 0.2}, with `exposures` or `sizes` if you like"):
        stream = Stream(**UserStream.checked(**inherited | declared).model_dump())
    if run.schedule.kind not in ("single", "listed", "stream"):
        raise UserError("give it `sizes`, since the run that this one is like has no turns to blur")
    schedule = replace(run.schedule, kind="stream", stream=stream)
    if sum(map(len, schedule.listed)) > len(schedule.pool(*catalogue.classes(run.data))):
        raise UserError("a class can have only one turn")
    for seed in range(max([catalogue.settings.seeds, *catalogue.settings.seeds_of.values()])):
        if not all(catalogue.scenario(replace(run, schedule=schedule), seed).exposures):
            raise UserError("there are too few training items to fill so many exposures")
    return schedule
