"""Short hashes that name cached artefacts after what shapes them."""

import dataclasses
import hashlib
import json
from typing import Any

from pydantic import BaseModel

VERSIONS = {
    "sketch": 1,
    "rgb": 1,
    "sdf": 1,
    "backgrounds": 1,
    "images": 1,
    "train": 1,
    "evaluate": 1,
    "analyse": 1,
    "figure": 1,
}
"""Raise a stage's number when a change of code changes what the stage writes."""


def fingerprint(*parts: object) -> str:
    """Twelve hex digits for any mix of settings, dataclasses and plain values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[
        :12
    ]


def _plain(value: Any) -> Any:
    """Fields at their defaults are left out, so that a new setting renames no cached file."""
    if isinstance(value, BaseModel):
        defaults = {name: field.default for name, field in type(value).model_fields.items()}
    elif dataclasses.is_dataclass(value):
        defaults = {field.name: field.default for field in dataclasses.fields(value)}
    else:
        raise TypeError(f"{type(value).__name__} has no fingerprint")
    return {name: own for name in defaults if (own := getattr(value, name)) != defaults[name]}
