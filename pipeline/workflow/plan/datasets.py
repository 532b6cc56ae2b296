"""Where a study's data lie in its cache. All paths are relative to the results folder."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from pipeline.corpus.images import ImageSet
from pipeline.corpus.sources import MeshFile
from pipeline.settings.fingerprint import VERSIONS, fingerprint
from pipeline.store.objects import DatasetIndex
from pipeline.workflow.plan.study import Study

STAGES = ("sketch", "rgb", "sdf")
CIFAR_ARCHIVE = "cache/cifar-100-python.tar.gz"


class Datasets:
    """Names each file after just the settings and inputs that shape it."""

    def __init__(self, study: Study) -> None:
        self.study, settings = study, study.settings
        shaping = {
            "sketch": [settings.views],
            "rgb": [settings.views.count, settings.views.size, settings.rgb],
            "sdf": [settings.sdf],
        }
        self.folders = {
            stage: f"cache/{stage}-{fingerprint(VERSIONS[stage], sections)}"
            for stage, sections in shaping.items()
        }
        self.backgrounds = self.backgrounds_of(study.stamps["backgrounds"])

    def backgrounds_of(self, stamp: str) -> str:
        photographs = VERSIONS["backgrounds"], stamp, self.study.settings.views.size
        return f"cache/backgrounds-{fingerprint(photographs)}.h5"

    @property
    def background_folders(self) -> dict[str, Path | None]:
        """What each file of backgrounds is packed from: the domains' folders, and the study's."""
        domains = self.study.schedule_files.backgrounds.values()
        folders = {self.backgrounds_of(stamp): Path(folder) for stamp, folder in domains}
        return {**folders, self.backgrounds: self.study.settings.backgrounds}

    @cached_property
    def builtin_corpus(self) -> str | None:
        """The file that the generator writes last, beside the class folders."""
        if self.study.settings.meshes:
            return None
        objects = [found[:5] for found in self.study.corpus.objects]
        return f"cache/corpus-{fingerprint(VERSIONS['corpus'], objects)}/classes.json"

    @cached_property
    def members(self) -> dict[str, list[MeshFile]]:
        """The objects of every shard of every stage, by its path."""
        corpus, members = self.study.corpus, {}
        for name in corpus.by_class:
            for objects in corpus.shards(name, self.study.settings.corpus.shard_size):
                for stage, folder in self.folders.items():
                    rows = [_source(stage, found) for found in objects]
                    members[f"{folder}/{_slug(name)}-{fingerprint(name, rows)}.h5"] = objects
        return members

    @cached_property
    def index(self) -> DatasetIndex:
        shards: dict[str, dict[str, list[str]]] = {stage: {} for stage in STAGES}
        for path, objects in self.members.items():
            shards[self.stage_of(path)].setdefault(objects[0].class_name, []).append(path)
        splits = {
            name: {found.id: found.split for found in objects}
            for name, objects in self.study.corpus.by_class.items()
        }
        return DatasetIndex(shards, splits, self.backgrounds, self.study.settings.views.count)

    def object_stamp(self, stage: str, found: MeshFile) -> str:
        """Of all that shapes one object's arrays, whichever shard holds them."""
        return fingerprint(self.folders[stage], found.class_name, _source(stage, found))

    def stage_of(self, shard: str) -> str:
        return next(stage for stage, folder in self.folders.items() if shard.startswith(folder))

    def files(self, stages: Sequence[str], classes: Iterable[str] | None = None) -> list[str]:
        """What has to be built before these stages of these classes can be read."""
        names = list(self.study.corpus.by_class if classes is None else classes)
        shards = [path for s in stages for name in names for path in self.index.shards[s][name]]
        return shards + [self.backgrounds] * ("rgb" in stages)

    @cached_property
    def _split_stamps(self) -> dict[str, str]:
        return {name: fingerprint(splits) for name, splits in self.index.splits.items()}

    def split_stamp(self, classes: Iterable[str]) -> list[str]:
        return [self._split_stamps[name] for name in classes]

    @property
    def picture_size(self) -> int:
        """No network looks at an image data set in more detail than this."""
        settings = self.study.settings
        return max(settings.classifier.encoder.input_size, settings.autoencoder.input_size)

    @cached_property
    def image_sets(self) -> dict[str, str]:
        paths = {}
        for role, found in self.study.image_sets.items():
            shaping = VERSIONS["images"], found.stamp, found.classes, self.picture_size
            paths[role] = f"cache/images-{fingerprint(shaping)}.h5"
        return paths

    def image_set_of(self, path: str) -> ImageSet:
        return next(self.study.image_sets[r] for r, own in self.image_sets.items() if own == path)

    @cached_property
    def weights(self) -> dict[str, str]:
        """By the setting's value."""
        version, stamps = VERSIONS["weights"], self.study.stamps
        return {
            source: f"cache/weights-{fingerprint(version, stamps[source])}.safetensors"
            for source in self.study.weights
        }


def _source(stage: str, found: MeshFile) -> tuple[str, str, str]:
    return found.id, found.appearance if stage == "rgb" else found.geometry, found.problem


def _slug(name: str) -> str:
    """Enough of a class's name to recognise a file by, and nothing that a shell would read."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name)[:24]
