"""Short hashes that name cached artefacts after what shapes them."""

import hashlib
import json

from pydantic_core import to_jsonable_python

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
    text = json.dumps(parts, sort_keys=True, default=to_jsonable_python)
    return hashlib.sha256(text.encode()).hexdigest()[:12]
