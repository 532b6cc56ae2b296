"""The classes and files that a study offers to schedules."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pipeline.corpus.contents import content_stamp
from pipeline.corpus.corpus import Corpus
from pipeline.corpus.files import pictures
from pipeline.corpus.images import ImageSet
from pipeline.errors import UserError
from pipeline.experiments.class_orders import Key, class_named, is_order_file, read_order
from pipeline.experiments.runs import Run
from pipeline.experiments.scenarios import DomainScenario, Scenario, StreamScenario
from pipeline.experiments.schedules import Exposures, Schedule
from pipeline.settings.declarations import about
from pipeline.settings.schema import Settings


@dataclass(frozen=True)
class ScheduleFiles:
    """What was read from the paths that schedules name. It is frozen with the study."""

    orders: dict[str, list[list[Key]]] = field(default_factory=dict)
    """The rows of each `.npz` file."""
    backgrounds: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The stamp and the full path of each folder."""


@dataclass(frozen=True)
class Catalogue:
    settings: Settings
    corpus: Corpus
    image_sets: Mapping[str, ImageSet]
    files: ScheduleFiles
    _scenarios: dict[tuple[Schedule, str, int], Scenario] = field(default_factory=dict, init=False)

    def classes(self, data: str) -> tuple[Sequence[str], Sequence[str]]:
        """Every class of a run's data, and the core ones."""
        images = self.image_sets.get(data)
        return (images.classes, ()) if images else (self.corpus.classes, self.corpus.core)

    def first(self, data: str) -> Sequence[str]:
        """The classes that come first under every seed."""
        return () if data in self.image_sets else self.class_order[0]

    def scenario(self, run: Run, seed: int) -> Scenario:
        """Runs on one schedule share it, since laying out a long one takes time."""
        if (key := (run.schedule, run.data, seed)) not in self._scenarios:
            self._scenarios[key] = self._laid_out(run, seed)
        return self._scenarios[key]

    def _laid_out(self, run: Run, seed: int) -> Scenario:
        schedule, views = run.schedule, self.settings.views.count
        groups = schedule.exposures(*self.classes(run.data), seed, self.first(run.data))
        if (schedule.kind, schedule.classes) == ("repeated", "core"):
            groups = self.class_order[1] or groups
        if groups and schedule.stream:
            return StreamScenario(schedule.stream, groups, self._training_items(run), seed)
        if groups and (domains := schedule.domains):
            together = [domains] if schedule.kind == "batch" else [(each,) for each in domains]
            return DomainScenario(groups[0], together, views, are_renders=run.data == "renders")
        return Scenario(groups)

    @cached_property
    def class_order(self) -> tuple[list[str], Exposures]:
        """The paper's runs' first classes; and Fig. 3b's exposures, if a file repeats classes."""
        first, repeated = list[str](), Exposures()
        with about("shape_experiments.class_order"):
            for key in self.settings.shape_experiments.class_order:
                if not is_order_file(key):
                    first.append(class_named(key, self.corpus.by_class))
                    continue
                rows = self.exposures("objects", str(key))
                names = [name for row in rows for name in row]
                if len(names) == len(set(names)):
                    first += names
                elif repeated or set(names) != set(self.corpus.core):
                    raise UserError(
                        f"{key} repeats classes, so it must be the one order of Fig. 3b, and hold "
                        f"just the core classes: {', '.join(self.corpus.core)}"
                    )
                else:
                    repeated = rows
        return first, repeated

    def exposures(self, data: str, rows: str | Sequence[Sequence[Key]]) -> Exposures:
        """The classes of these rows, or of those in a file. None is twice in one exposure."""
        if not isinstance(rows, str):
            return tuple(tuple(dict.fromkeys(self._class(data, k) for k in row)) for row in rows)
        if rows not in self.files.orders:
            self.files.orders[rows] = read_order(Path(rows).expanduser())
        with about(rows):
            return self.exposures(data, self.files.orders[rows])

    def photographs(self, folder: str) -> str | None:
        """The stamp of a folder of backgrounds, if there is such a folder."""
        path = Path(folder).expanduser().absolute()
        if folder not in self.files.backgrounds:
            if not (folder and path.is_dir()):
                return None
            if self.settings.results.resolve().is_relative_to(path.resolve()):
                raise UserError(f"the results must not lie inside {path}, or they would be input")
            self.files.backgrounds[folder] = backgrounds_stamp(path), str(path)
        return self.files.backgrounds[folder][0]

    def _class(self, data: str, key: Key) -> str:
        if images := self.image_sets.get(data):
            is_label = images.layout == "cifar-100" and str(key) in map(str, range(100))
            return images.classes[int(key)] if is_label else class_named(key, images.classes)
        if (name := class_named(key, self.corpus.by_class)) not in self.corpus.classes:
            raise UserError(f"the class '{name}' has too few objects to train and to test on")
        return name

    def _training_items(self, run: Run) -> dict[str, int]:
        if run.data in self.image_sets:
            return {}
        each = 1 if run.data == "objects" else self.settings.views.count
        usable = (o for o in self.corpus.objects if o.split == "train" and not o.problem)
        return {name: each * count for name, count in Counter(o.class_name for o in usable).items()}


def backgrounds_stamp(folder: Path) -> str:
    if not (photographs := pictures(folder)):
        raise UserError(f"backgrounds: {folder} holds no pictures")
    return content_stamp(folder, (Path(photograph.path) for photograph in photographs))
