"""How a config declares runs and figures of its own."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from pydantic import ConfigDict, Field, JsonValue, NonNegativeInt, field_validator
from pydantic_core import to_jsonable_python

from pipeline.errors import UserError
from pipeline.settings.section import Section


class UserRun(Section):
    """A run of your own: another run, with changes. What is left empty stays as it is there."""

    like: str
    """One of the paper's runs, or another of yours."""
    method: str | None = None
    """A built-in method, or `module:object` for a subclass of `FineTuning`."""
    model: str | None = None
    """`module:object` for a subclass of the task that `like` has, such as `ViewField`."""
    exemplars: NonNegativeInt | None = None
    """The size of the memory."""
    exemplars_per_class: NonNegativeInt | None = None
    """Instead, a memory that grows by this many with each class."""
    recipe: dict[str, JsonValue] = Field(default_factory=dict)
    """Changes to the section that `like` trains by, such as `sdfnet`."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """A built-in method's options, or anything else. Your code finds them in `run.options`."""
    schedule: JsonValue = None
    """A list of exposures, an `.npz` file, `sizes`, `stream` or `domains`: see [schedules](schedules.md)."""  # noqa: E501
    sweep: dict[str, JsonValue] = Field(default_factory=dict)
    """A list of values for any of these keys, such as `recipe.epochs`. Each combination runs."""

    @field_validator("recipe", "options", "sweep", mode="before")
    @classmethod
    def _may_be_a_bare_heading(cls, values: Any) -> Any:
        return {} if values is None else values

    @field_validator("schedule", "sweep", mode="before")
    @classmethod
    def _names_are_text(cls, value: Any) -> Any:
        """YAML takes a domain that is called 1 or 2020-01-01 for a number or a date."""
        return to_jsonable_python(value)

    @field_validator("method")
    @classmethod
    def _in_any_letter_case(cls, method: str | None) -> str | None:
        return method.lower() if method and ":" not in method else method

    @field_validator("recipe")
    @classmethod
    def _keys_may_have_dots(cls, recipe: dict[str, Any]) -> Any:
        nested: dict[str, Any] = {}
        for key, value in flattened(recipe):
            nested = with_value(nested, key, value)
        return nested

    @field_validator("options", "sweep")
    @classmethod
    def _numbers_are_numbers(cls, values: dict[str, Any]) -> Any:
        return _parsed(values)


class UserFigure(Section):
    """Learning curves of your runs and the paper's, with a panel for each metric and class set."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    curves: dict[str, str] = Field(min_length=1)
    """The name of a run for each label of the legend. A sweep stands for all of its runs."""
    title: str = ""
    """Empty means the figure's name."""
    metrics: tuple[str, ...] = ()
    """As in `scores.csv`. Empty means those that the paper plots for the first run."""
    over: tuple[Literal["seen", "future", "held-out"], ...] = Field(default=("seen",), min_length=1)
    """The classes that are averaged: `seen`, `future` or `held-out`."""

    @field_validator("metrics", "over", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


@contextmanager
def about(key: str) -> Iterator[None]:
    """Say where in the config an error lies, unless `key` is empty."""
    try:
        yield
    except UserError as error:
        message = str(error).removeprefix("config: ")
        raise UserError(f"{key}: {message}" if key else message) from None


@contextmanager
def showing(form: str) -> Iterator[None]:
    """Follow the first error with the right form."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{str(error).splitlines()[0]}; {form}") from None


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Under keys with dots."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def with_value(values: Any, key: str, value: Any) -> dict[str, Any]:
    """A copy, with a key that may have dots set."""
    if isinstance(values, list):
        raise UserError(f"'{key}' cannot be set inside a list; give the whole list")
    values = values if isinstance(values, dict) else {}
    first, dot, rest = key.partition(".")
    return values | {first: with_value(values.get(first), rest, value) if dot else value}


def _parsed(value: Any) -> Any:
    """YAML reads `1e-4` as text, and Snakemake so hands over every nested `--config` value."""
    if isinstance(value, dict):
        return {key: _parsed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_parsed(inner) for inner in value]
    try:
        parsed = json.loads(value.lower()) if isinstance(value, str) else value
    except ValueError:
        return value
    return value if isinstance(parsed, str | list | dict) else parsed
