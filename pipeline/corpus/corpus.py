"""A listed mesh corpus: its classes, splits and shards."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

from pipeline.corpus.assignment import assign_splits
from pipeline.corpus.contents import with_contents
from pipeline.corpus.duplicates import separate_copies
from pipeline.corpus.listing import list_meshes
from pipeline.corpus.releases import is_abo
from pipeline.corpus.sources import MeshFile, list_builtin
from pipeline.corpus.splits import read_split
from pipeline.corpus.taxonomy import SHAPENET13
from pipeline.geometry.conventions import SHAPENET_V1
from pipeline.seeding import stable_seed
from pipeline.settings.schema import Settings


class Corpus:
    """Objects by class, each with its split."""

    def __init__(
        self, objects: Sequence[MeshFile], unused: Mapping[str, str] | None = None
    ) -> None:
        self.objects = list(objects)
        self.unused = dict(unused or {})
        """Why a file that looks like a model is no object, by its path under `meshes`."""
        self.by_class: dict[str, list[MeshFile]] = {}
        for found in sorted(objects):
            self.by_class.setdefault(found.class_name, []).append(found)

    @classmethod
    def scan(cls, settings: Settings) -> "Corpus":
        """List and hash the meshes that the settings name. Only the controlling process does."""
        root, split, options = settings.meshes, read_split(settings.split_files), settings.corpus
        if not root:
            objects = list_builtin(options.builtin_classes, options.builtin_objects)
            return cls(assign_splits(objects, split, stratified=options.stratified))
        listing = list_meshes(root, settings.labels, split)
        objects = with_contents(root, _turned(listing.objects, options.up))
        objects = assign_splits(objects, split, stratified=options.stratified)
        return cls(separate_copies(root, objects), listing.unused)

    def is_aligned(self, settings: Settings) -> bool:
        """Whether the objects of a class are known to face one way."""
        if settings.corpus.aligned is not None:
            return settings.corpus.aligned
        sample = [found for found in self.objects[:100] if found.path]
        return all(o.is_shapenet or is_abo(f"{settings.meshes}/{o.path}") for o in sample)

    @cached_property
    def classes(self) -> list[str]:
        """The classes that runs use: those with something to train on and something to test on."""
        return [
            name
            for name, objects in self.by_class.items()
            if {"train", "test"} <= {found.split for found in objects if not found.problem}
        ]

    @cached_property
    def core(self) -> list[str]:
        """ShapeNet13, or the largest classes of another corpus. The others are held out."""
        held_out = max(2, math.ceil(len(self.classes) / 4))
        count = max(0, min(len(SHAPENET13), len(self.classes) - held_out))
        if count == len(SHAPENET13) and set(SHAPENET13) <= set(self.classes):
            return sorted(SHAPENET13)
        ranked = sorted(
            self.classes, key=lambda name: (-len(self.by_class[name]), name not in SHAPENET13)
        )
        return sorted(ranked[:count])

    @property
    def held_out(self) -> list[str]:
        return [name for name in self.classes if name not in self.core]

    def shards(self, class_name: str, size: int) -> list[list[MeshFile]]:
        """A class halved by successive bits of its ids' hashes until each part fits.

        One more object changes only the shard that it falls into.
        """

        def halve(keyed: list[tuple[int, MeshFile]], bit: int) -> list[list[MeshFile]]:
            if len(keyed) <= size:
                return [[found for _, found in keyed]] if keyed else []
            halves = ([pair for pair in keyed if pair[0] >> bit & 1 == side] for side in (0, 1))
            return [shard for half in halves for shard in halve(half, bit + 1)]

        return halve([(stable_seed("shard", o.id), o) for o in self.by_class[class_name]], 0)


def _turned(objects: list[MeshFile], up: str) -> list[MeshFile]:
    """With the axes that the user has set. ShapeNetCore.v1 has y up, and is still turned."""
    if up == "auto":
        return objects
    return [o if (o.axes, up) == (SHAPENET_V1, "y") else o._replace(axes=up) for o in objects]
