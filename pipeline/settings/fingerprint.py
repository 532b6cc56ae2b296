"""Short hashes that name cached artefacts after what shapes them."""

import dataclasses
import hashlib
import json
from typing import Any

from pydantic import BaseModel

VERSIONS = {
    "corpus": 2,
    "sketch": 2,
    "rgb": 3,
    "sdf": 3,
    "backgrounds": 2,
    "images": 2,
    "weights": 2,
    "train": 3,
    "evaluate": 2,
    "analyse": 2,
    "figure": 3,
}
"""Raise a stage's number when a change of code changes what the stage writes."""


def fingerprint(*parts: object) -> str:
    """Twelve hex digits for any mix of settings, dataclasses and plain values."""
    text = json.dumps(parts, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _plain(value: Any) -> dict[str, Any]:
    """Defaults play no part. A new setting renames no cached file for as long as it is None."""
    if isinstance(value, BaseModel):
        names = list(type(value).model_fields)
    elif dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    else:
        raise TypeError(f"{type(value).__name__} has no fingerprint")
    return {name: own for name in names if (own := getattr(value, name)) is not None}
