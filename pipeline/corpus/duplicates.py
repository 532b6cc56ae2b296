"""Keeping the copies of one shape in one split, so that none is both trained and tested on."""

import logging
import operator
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path

from pipeline.corpus.memory import Memory, Reading, remembered
from pipeline.corpus.opening import opened, reading
from pipeline.corpus.signatures import stored_geometry
from pipeline.corpus.sources import MeshFile
from pipeline.corpus.splits import UNUSED, most_guarded
from pipeline.errors import MeshError, TransientError
from pipeline.formats.kinds import GLTF_SUFFIXES, SCENE_SUFFIXES
from pipeline.settings.fingerprint import fingerprint
from pipeline.worker import Worker

log = logging.getLogger(__name__)
TOLERANCE = 1e-5
"""Of each moment. It covers the rounding of coordinates to six decimals or to float32."""
MOST_IMPORTS = 500
"""Of glTF files. Importing all of Objaverse would take hours, so more are compared as stored."""
_TIME_LIMIT = 300.0
_CALLS_PER_CHILD = {"plain": 10_000, "scene": 256}
"""Blender leaks. The other readers do not, and a new child costs as much as a hundred meshes."""
_SHOWN = 5


def separate_copies(root: Path, objects: list[MeshFile]) -> list[MeshFile]:
    """Move each object to the most guarded split that holds its geometry, and say so."""
    used = [n for n, found in enumerate(objects) if found.split != UNUSED and not found.problem]
    if len({objects[n].split for n in used}) < 2:
        return objects
    alike = _remembered_shapes(root, {objects[n].geometry: objects[n] for n in used})
    groups = defaultdict(list)
    for n in used:
        if shape := alike.get(objects[n].geometry, objects[n].geometry):
            groups["the same geometry", shape].append(n)
    groups = defaultdict(list, {key: group for key, group in groups.items() if len(group) > 1})
    if all(len({objects[n].split for n in group}) == 1 for group in groups.values()):
        return objects
    for n in used:  # One model under two synsets may differ a little, and still moves as one.
        if objects[n].has_global_id:
            groups["the same id", objects[n].id].append(n)

    result, is_settled = list(objects), False
    while not is_settled:
        is_settled = True
        for (reason, _), group in groups.items():
            split = most_guarded(*(result[n].split for n in group))
            twin = next(result[n] for n in group if result[n].split == split)
            for n in (n for n in group if result[n].split != split):
                note = f"moved from {objects[n].split}: {reason} as {twin.class_name}/{twin.id}"
                result[n] = result[n]._replace(split=split, note=note)
                is_settled = False
    _report([found for found in result if found.note])
    return result


def _report(moved: list[MeshFile]) -> None:
    lines = [f"  {o.class_name}/{o.id} is in {o.split}, {o.note}" for o in moved[:_SHOWN]]
    log.warning(
        "Duplicates: %d moved, so that no shape is in two splits. objects.csv lists them.\n%s",
        len(moved),
        "\n".join(lines),
    )


def _remembered_shapes(root: Path, objects: dict[str, MeshFile]) -> dict[str, str]:
    """The `geometry` that stands for each one that is a copy; an empty one for unusable meshes."""
    memory, key = Memory(root, "Copies"), fingerprint(sorted(objects))
    if (alike := memory.recall(key)) is None:
        shapes, first = _shapes(root, objects), {"": ""}
        named = {own: first.setdefault(shape, own) for own, shape in sorted(shapes.items())}
        alike = {own: other for own, other in named.items() if own != other}
        if len(shapes) == len(objects):
            memory.keep(key, Reading(alike), start=0)
            memory.save()
    return alike


def _shapes(root: Path, objects: dict[str, MeshFile]) -> dict[str, str]:
    """For each `geometry` that could be read this time, a key that its copies share."""

    def hash_as_stored(geometry: str) -> Reading:
        found = objects[geometry]
        try:
            with reading(root / found.path, found) as (model, finder):
                is_file = finder.exists(model, as_folder=False)
                return Reading(stored_geometry(model, finder) if is_file else "")
        except MeshError:
            return Reading("")

    gltf = [key for key, found in objects.items() if found.path.lower().endswith(GLTF_SUFFIXES)]
    stored = {}
    if len(gltf) > MOST_IMPORTS:
        stored = remembered(root, "Comparing glTF files", gltf, hash_as_stored)
    moments = _moments(root, {key: found for key, found in objects.items() if key not in stored})
    unusable = {key: "" for key, own in moments.items() if own == []}
    return stored | unusable | dict(_first_alike({k: own for k, own in moments.items() if own}))


def _moments(root: Path, objects: dict[str, MeshFile]) -> dict[str, list[float] | None]:
    """Measured in child processes, since a mesh may hang or crash its reader."""
    workers: dict[tuple[int, str], Worker] = {}

    def measure(geometry: str) -> Reading:
        found = objects[geometry]
        kind = "scene" if found.path.lower().endswith(SCENE_SUFFIXES) else "plain"
        idle = Worker(_TIME_LIMIT, _CALLS_PER_CHILD[kind])
        worker = workers.setdefault((threading.get_ident(), kind), idle)
        try:
            with opened(root / found.path, found) as (path, axes):
                return Reading(
                    worker.call("pipeline.corpus.signatures:surface_moments", path, axes)
                )
        except TransientError as error:
            log.warning("%s is compared by its bytes alone: %s", found.path, error)
            return Reading(None, None)
        except MeshError:
            return Reading([])

    try:
        return remembered(root, "Comparing shapes", [*objects], measure)
    finally:
        for worker in list(workers.values()):
            worker.close()


def _first_alike(moments: dict[str, list[float]]) -> Iterator[tuple[str, str]]:
    """Each key, with the first one whose moments all lie within the tolerance of its own."""
    recent: deque[tuple[float, str]] = deque()
    for total, key in sorted((sum(own), key) for key, own in moments.items()):
        own = moments[key]
        while recent and total - recent[0][0] > TOLERANCE * len(own):
            recent.popleft()
        for _, other in recent:
            if max(map(abs, map(operator.sub, own, moments[other]))) <= TOLERANCE:
                yield key, other
                break
        else:
            recent.append((total, key))
            yield key, key
