"""What a listing says of each object of a mesh corpus, and the listing of the built-in one."""

import itertools
from dataclasses import dataclass, field
from typing import NamedTuple

from pipeline.corpus import builtin
from pipeline.corpus.splits import split_by_id
from pipeline.corpus.taxonomy import NAMES
from pipeline.settings.fingerprint import fingerprint

BUILTIN_SPLITS = ("train", "test", "train", "val", "train", "test", *["train"] * 4)


class MeshFile(NamedTuple):
    """One object of a corpus."""

    class_name: str
    id: str
    path: str
    """Under the corpus's folder, with a zip counted as a folder."""
    geometry: str = ""
    """A hash of its axes and of the bytes that give it its shape."""
    appearance: str = ""
    """The same, with the materials and textures that it reads."""
    split: str = ""
    problem: str = ""
    """Why it has to be skipped, where a listing already shows that."""
    member: str = ""
    """The end of `path` that lies inside a zip."""
    axes: str = "y"
    """The file's axes, as `load_mesh` takes them for `up`."""
    note: str = ""
    """Why it was moved to another split, if it was."""

    @property
    def is_shapenet(self) -> bool:
        return any(folder.removesuffix(".zip") in NAMES for folder in self.path.split("/")[:-1])

    @property
    def has_global_id(self) -> bool:
        """Whether its id means the same model in any class. ShapeNet files some under two."""
        return len(self.id) > 24 or self.is_shapenet


@dataclass
class Listing:
    """What a folder of meshes holds, by names alone."""

    objects: list[MeshFile] = field(default_factory=list)
    unused: dict[str, str] = field(default_factory=dict)
    """Why a file that looks like a model is no object, by its path."""


def list_builtin(classes: int, per_class: int) -> list[MeshFile]:
    """The objects that the generator writes, with ids that split every class 70/10/20."""
    objects = []
    for synset in builtin.SYNSETS[:classes]:
        ids = (fingerprint(synset, number) for number in itertools.count())
        for split in itertools.islice(itertools.cycle(BUILTIN_SPLITS), per_class):
            id = next(id for id in ids if split_by_id(id) == split)
            path = f"{synset}/{id}/models/model_normalized.obj"
            version = f"builtin-{builtin.VERSION}"
            objects.append(MeshFile(NAMES[synset], id, path, version, f"{version}-linear"))
    return objects
