"""From a config's declarations to runs that are like any of the paper's."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from pipeline.errors import UserError
from pipeline.experiments import sweeps
from pipeline.experiments.catalogue import Catalogue
from pipeline.experiments.runs import Run, for_method
from pipeline.experiments.schedules import Schedule
from pipeline.experiments.user_methods import suited, takes, with_method
from pipeline.experiments.user_schedules import declared_schedule
from pipeline.settings.code import Sources
from pipeline.settings.declarations import UserRun, about
from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.load import overlay
from pipeline.settings.recipes import ClassifierRecipe, Recipe
from pipeline.settings.section import unknown


class UserRuns:
    """The paper's runs and a user's. `code` holds the sources of each `module:object`."""

    def __init__(
        self, paper: Iterable[Run], catalogue: Catalogue, code: Mapping[str, Sources]
    ) -> None:
        self.catalogue, self.settings, self.code = catalogue, catalogue.settings, code
        self.runs = {run.name: run for run in paper}
        self.likes: dict[str, Run] = {}
        """The run that each of the user's is like."""
        self._declared: dict[str, list[Run]] = {}
        self._waiting: list[str] = []
        """Declarations that are each like the next."""
        taken = set(self.runs)
        for name in self.settings.runs:
            with about(f"runs.{name}"):
                check_name(name, "._+-", taken)
            taken.add(name)
        for name in self.settings.runs:
            self._declare(name)

    def named(self, name: str) -> list[Run]:
        """One run, or all the runs of a sweep."""
        if name in self._declared:
            return self._declared[name]
        if name not in self.runs:
            raise UserError(unknown("run", name, {*self.runs, *self.settings.runs}))
        return [self.runs[name]]

    def derive(self, given: UserRun, like: Run) -> Run:
        """`like`, with the changes of a declaration that has no sweep."""
        with about("recipe"):
            recipe = self._recipe(like, given)
        run = with_method(replace(like, recipe=recipe), given, self.code)
        if given.schedule is None:
            return run
        with about("schedule"):
            return on_schedule(run, declared_schedule(given.schedule, run, self.catalogue))

    def _declare(self, name: str) -> None:
        if name in self._waiting:
            circle = " is like ".join([*self._waiting[self._waiting.index(name) :], name])
            raise UserError(f"runs.{name}: {circle}; start from one of the paper's runs")
        if name in self._declared:
            return
        with about(f"runs.{name}"):
            combinations = list(sweeps.combinations(self.settings.runs[name]))
        self._waiting.append(name)
        for like in {given.like: None for _, given in combinations}:
            for maker in self._makers(like):
                self._declare(maker)
        self._waiting.pop()
        with about(f"runs.{name}"):
            self._declared[name] = self._members(name, combinations)

    def _makers(self, name: str) -> list[str]:
        """The declaration of this name, or else the sweeps that may make a run of it."""
        if name in self.settings.runs:
            return [name]
        others = (other for other in self.settings.runs if other not in self._waiting)
        return [] if name in self.runs else [o for o in others if name.startswith(f"{o}-")]

    def _members(
        self, name: str, combinations: Sequence[tuple[sweeps.Swept, UserRun]]
    ) -> list[Run]:
        """A run that is like a sweep is swept too, over the keys that it does not set itself."""
        wanted: dict[sweeps.Swept, tuple[UserRun, Run]] = {}
        for swept, given in combinations:
            for like in self.named(given.like):
                inherited = (
                    sweeps.not_set_by(given, like.swept) if given.like in self._declared else ()
                )
                wanted.setdefault(tuple(dict(inherited + swept).items()), (given, like))
        with about("sweep"):
            sweeps.check_size(len(wanted))
        methods = {given.method or like.method for given, like in wanted.values()}
        members: dict[sweeps.Swept, Run] = {}
        for asked, (given, like) in wanted.items():
            with about(", ".join(f"{key} {value}" for key, value in asked)):
                run = self.derive(suited(given, like, methods, self.code), like)
            swept = tuple((key, value) for key, value in asked if takes(run, key))
            if swept not in members:
                run = members[swept] = replace(run, name=sweeps.run_name(name, swept), swept=swept)
                check_unique(run.name, {*self.runs, *self.settings.runs} - {name})
                self.runs[run.name], self.likes[run.name] = run, like
        return list(members.values())

    def _recipe(self, like: Run, given: UserRun) -> Recipe:
        settings, values = self.settings, like.recipe.model_dump()
        if isinstance(like.recipe, ClassifierRecipe):
            section = settings.render_classifier if like.data == "renders" else settings.classifier
            values["gdumb_steps"] = section.gdumb_steps
        recipe = like.recipe.checked(**overlay(values, given.recipe))
        settings.check_samples(recipe)
        if isinstance(recipe, ClassifierRecipe):
            return for_method(recipe, given.method or like.method)
        return recipe


def on_schedule(run: Run, schedule: Schedule) -> Run:
    """The run whose features it classifies must follow the schedule too."""
    if schedule == run.schedule:
        return run
    if lender := run.features_of:
        lender = replace(on_schedule(lender, schedule), name=name_on(lender, schedule))
    held_out = run.scores_held_out and not schedule.domains
    return replace(run, schedule=schedule, features_of=lender, scores_held_out=held_out)


def name_on(run: Run, schedule: Schedule) -> str:
    """For a run that nobody declared. Runs that need the same one share it."""
    return f"{run.name}-on-{fingerprint(schedule)[:6]}"


def check_name(name: str, marks: str, taken: Collection[str]) -> None:
    if not re.fullmatch(f"[A-Za-z][A-Za-z0-9{marks}]{{0,63}}", name):
        raise UserError(
            f"a name starts with a letter and has up to 64 letters, digits and {' '.join(marks)}"
        )
    check_unique(name, taken)


def check_unique(name: str, taken: Collection[str]) -> None:
    if name.lower() in {other.lower() for other in taken}:  # some file systems ignore case
        raise UserError(f"the name '{name}' is taken; choose another")
