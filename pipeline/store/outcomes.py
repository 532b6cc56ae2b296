"""How each object of a shard fared, in a file that is quick to read and outlives the shard."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pipeline.store.atomic import write_text
from pipeline.store.shards import read_reasons, read_stamps


@dataclass(frozen=True)
class Outcome:
    stamps: list[str]
    """What each row was made from, so that a later shard can take it over."""
    skipped: dict[str, str]
    """Reasons by id."""
    unfinished: list[str]
    """Those of the skipped whose failure was transient."""
    notes: dict[str, str] = field(default_factory=dict)
    """On objects that were built, by id."""
    released: str = ""
    """The shard of release 0.2.0 that holds the same, if there is one."""


def outcome_path(shard: Path) -> Path:
    return shard.parents[1] / "outcomes" / shard.parent.name / f"{shard.stem}.json"


def write_outcome(shard: Path, outcome: Outcome) -> None:
    write_text(outcome_path(shard), json.dumps(asdict(outcome)))


def read_outcome(shard: Path) -> Outcome | None:
    """None if the shard was never built. If only the outcome is lost, no skip counts as final."""
    try:
        return Outcome(**json.loads(outcome_path(shard).read_bytes()))
    except (FileNotFoundError, ValueError):
        if not shard.exists():
            return None
    skipped = {id: reason for id, reason in read_reasons(shard).items() if reason}
    return Outcome(read_stamps(shard), skipped, list(skipped))
