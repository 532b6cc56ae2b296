"""Randomness that derives from names, so that no result depends on what ran before it."""

import hashlib

import numpy as np


def stable_seed(*keys: object) -> int:
    """A 63-bit number that is the same for these keys in every process and on every machine."""
    digest = hashlib.sha256("\0".join(map(str, keys)).encode(errors="surrogateescape")).digest()
    return int.from_bytes(digest[:8], "big") >> 1


def generator(*keys: object) -> np.random.Generator:
    """The random stream that belongs to these keys."""
    return np.random.default_rng(stable_seed(*keys))
