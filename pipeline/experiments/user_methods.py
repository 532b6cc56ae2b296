"""A declared run's method and model, with their exemplars and options."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from pipeline.errors import UserError
from pipeline.experiments.methods import BUILT_IN_METHODS, completed_options
from pipeline.experiments.runs import Options, Run
from pipeline.settings.code import Sources, strings_in
from pipeline.settings.declarations import UserRun, about
from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.recipes import AutoencoderRecipe
from pipeline.settings.section import unknown

Code = Mapping[str, Sources]


def with_method(like: Run, given: UserRun, code: Code) -> Run:
    """Options pass to another method only if both are a user's: EWC's strength is not SI's."""
    method, task = given.method or like.method, given.model or like.task
    if method not in code and method not in BUILT_IN_METHODS:
        nearest = unknown("method", method, BUILT_IN_METHODS)
        raise UserError(f"{nearest}, of {', '.join(BUILT_IN_METHODS)} or module:object")
    is_shared = method == like.method or (method in code and like.method in code)
    dropped = () if is_shared else _options_of(like.method, code) - _options_of(task, code)
    inherited = {key: value for key, value in like.options.items() if key not in dropped}
    total, each = _exemplars(like, given, method)
    digests = {
        m: source.digest for key in (task, method) for m, source in code.get(key, {}).items()
    }
    run = replace(
        like,
        task=task,
        method=method,
        options=Options(inherited | given.options),
        exemplars=total,
        exemplars_per_class=each,
        code=fingerprint(digests) if digests else "",
    )
    if method in BUILT_IN_METHODS:
        _check_built_in(run, given)
    with about("options"):
        _check_options(run, given, code)
    return run


def suited(given: UserRun, like: Run, methods: Collection[str], code: Code) -> UserRun:
    """In a sweep over these methods, each goes without what only the others take."""
    method = given.method or like.method
    taken = _options_of(method, code) | _options_of(given.model or like.task, code)
    foreign = {key for other in methods for key in _options_of(other, code)} - taken
    given = given.but(options={key: v for key, v in given.options.items() if key not in foreign})
    if not _keeps_exemplars(method) and any(map(_keeps_exemplars, methods)):
        return given.but(exemplars=None, exemplars_per_class=None)
    return given


def takes(run: Run, key: str) -> bool:
    """Whether a swept key means anything to the run's method."""
    if key in ("exemplars", "exemplars_per_class"):
        return _keeps_exemplars(run.method)
    heading, *rest = key.split(".")
    return heading != "options" or rest[0] in run.options


def _exemplars(like: Run, given: UserRun, method: str) -> tuple[int, int]:
    if given.exemplars and given.exemplars_per_class:
        raise UserError("give exemplars or exemplars_per_class, not both")
    if (given.exemplars, given.exemplars_per_class) == (None, None) and _keeps_exemplars(method):
        return like.exemplars, like.exemplars_per_class
    return given.exemplars or 0, given.exemplars_per_class or 0


def _keeps_exemplars(method: str) -> bool:
    return method not in BUILT_IN_METHODS or BUILT_IN_METHODS[method].exemplars


def _check_built_in(run: Run, given: UserRun) -> None:
    method, remembers = BUILT_IN_METHODS[run.method], run.exemplars or run.exemplars_per_class
    classifies = run.data != "objects" and not isinstance(run.recipe, AutoencoderRecipe)
    if method.classifiers_only and not classifies:
        raise UserError(f"the method {run.method} is for classifiers")
    if remembers and not method.exemplars:
        raise UserError(f"{run.method} keeps no exemplars; name a method that does")
    if given.method and method.exemplars and not remembers:
        raise UserError(f"the method {run.method} needs exemplars")


def _check_options(run: Run, given: UserRun, code: Code) -> None:
    known = _options_of(run.method, code) | _options_of(run.task, code)
    for key in given.options.keys() - known:
        if offered := _built_in_options(run.method):
            raise UserError(f"{run.method} has no '{key}', only {', '.join(offered)}")
        raise UserError(f"neither its method nor its model mentions '{key}'")
    completed_options(run)


def _options_of(reference: str, code: Code) -> set[str]:
    """Any text in a user's code may be the name of an option."""
    return {*_built_in_options(reference), *strings_in(code.get(reference, {}))}


def _built_in_options(method: str) -> Collection[str]:
    return BUILT_IN_METHODS[method].options.model_fields if method in BUILT_IN_METHODS else ()
