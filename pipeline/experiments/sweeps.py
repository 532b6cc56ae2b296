"""A run's `sweep`: its combinations of values, and their names."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

from pipeline.errors import UserError
from pipeline.experiments.class_orders import is_order_file
from pipeline.settings.declarations import UserRun, about, flattened, with_value
from pipeline.settings.fingerprint import fingerprint
from pipeline.settings.section import unknown

Swept = tuple[tuple[str, Any], ...]
MOST_RUNS = 256
LONGEST_VALUE, LONGEST_NAME = 32, 140
"""Characters. A name and a fingerprint must fit a file's name."""
WHOLE_KEYS = ("like", "method", "model", "exemplars", "exemplars_per_class", "schedule")
HEADINGS = ("recipe", "options", "schedule")


def combinations(user_run: UserRun) -> Iterator[tuple[Swept, UserRun]]:
    """Each combination, as the values that a table shows and as a run. Without a sweep, the run."""
    with about("sweep"):
        lists = {key: _values(key, values) for key, values in flattened(user_run.sweep)}
        check_size(math.prod(map(len, lists.values())))
        for values in product(*lists.values()):
            declared = user_run.model_dump(exclude={"sweep"})
            chosen = dict(zip(lists, values, strict=True))
            for key in sorted(chosen):
                declared = with_value(declared, key, chosen[key])
            yield tuple((key, _shown(chosen[key])) for key in chosen), UserRun.checked(**declared)


def check_size(count: int) -> None:
    if count > MOST_RUNS:
        raise UserError(f"it makes {count:,} runs, and the limit is {MOST_RUNS}")


def not_set_by(user_run: UserRun, swept: Swept) -> Swept:
    """Those of another run's swept values that a run like it keeps."""
    given = user_run.model_dump(exclude_defaults=True, exclude={"like"})
    keys = dict(flattened(given)).keys() - {"schedule"}
    # Other kinds of schedule build on that of `like`.
    if isinstance(user_run.schedule, list) or is_order_file(user_run.schedule):
        keys |= {key for key, _ in swept if key.startswith("schedule")}
    if keys & {"exemplars", "exemplars_per_class"}:
        keys |= {"exemplars", "exemplars_per_class"}
    return tuple((key, value) for key, value in swept if key not in keys)


def run_name(name: str, swept: Swept) -> str:
    """Such as `er-exemplars-20`. It depends on no other value, nor on the order of the keys."""
    parts = (
        _cut(f"{key} {value}", len(key) + LONGEST_VALUE) for key, value in _short(sorted(swept))
    )
    return _cut("-".join([name, *parts]), LONGEST_NAME) if swept else name


def curve_label(label: str, swept: Swept) -> str:
    return ", ".join([label, *(f"{key} {value}".strip() for key, value in _short(swept))])


def _short(swept: Swept | list[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """With each key's last part, unless two share that. A method or a run speaks for itself."""
    ends = {key: key.rpartition(".")[2] for key, _ in swept}
    uses = Counter(ends.values())
    for key, value in swept:
        short = ends[key] if uses[ends[key]] == 1 else key
        yield "" if key in ("like", "method", "model") else short, value


def _cut(text: str, most: int) -> str:
    """Safe for a file's name. Where that loses what tells two values apart, a hash follows."""
    safe = re.sub(r"[^A-Za-z0-9._+-]+", "-", text).strip("-")
    is_whole = len(safe) <= most and text.isascii() and "[[" not in text
    return safe if is_whole else f"{safe[: most - 7].rstrip('-')}-{fingerprint(text)[:6]}"


def _values(key: str, values: Any) -> list[Any]:
    heading, dot, _ = key.partition(".")
    if key in ("seed", "seeds"):
        raise UserError(
            "every run is repeated over `seeds` or `seeds_of`, at the top of the config"
        )
    if heading not in (HEADINGS if dot else WHOLE_KEYS):
        raise UserError(
            f"{unknown('key', key, WHOLE_KEYS)}. "
            "Those of a recipe or a method are written recipe.NAME and options.NAME"
        )
    if not (isinstance(values, list) and values):
        raise UserError(f"{key}: give a list of values, such as [20, 100]")
    return list({str(_shown(value)): value for value in values}.values())


def _shown(value: Any) -> float | str:
    """The same for 1 and 1.0."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    is_plain = isinstance(value, str | int | float) and not isinstance(value, bool)
    return value if is_plain else json.dumps(value, ensure_ascii=False).replace('"', "")
