"""What a check of `cshapes doctor` finds."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from pipeline.errors import UserError

Status = Literal["ok", "note", "FAIL"]
"""A note is for something optional that is absent. FAIL means that the study cannot run."""


class Finding(NamedTuple):
    status: Status
    text: str
    remedy: str = ""


def guarded(check: Callable[[], Iterable[Finding]], failure: Status = "FAIL") -> Iterator[Finding]:
    """An error ends its own check, and hides no other."""
    try:
        yield from check()
    except (UserError, OSError) as error:
        yield Finding(failure, str(error))
    except Exception as error:  # a broken installation can raise anything
        yield Finding(failure, f"{type(error).__name__}: {error}")


def show(topic: str, finding: Finding) -> str:
    first, *rest = [*finding.text.splitlines(), *finding.remedy.splitlines()] or [""]
    return "\n".join([f"{finding.status:<5} {topic:<12} {first}", *(" " * 19 + r for r in rest)])
