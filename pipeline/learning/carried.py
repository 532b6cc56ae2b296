"""A method's `carried` dictionary on its way into a checkpoint and back."""

from collections import Counter, OrderedDict
from collections.abc import Collection, Iterator
from typing import Any

import torch
from torch import Tensor

from pipeline.errors import UserError
from pipeline.store.objects import Item

Route = tuple[Any, ...]
"""The keys and indices that lead to a part."""
PLAIN = (type(None), bool, int, float, complex, str, bytes, torch.dtype, torch.device, torch.Size)
MAPPINGS, COLLECTIONS = (dict, OrderedDict, Counter), (list, tuple, set)
ITEM = "pipeline.Item"
"""Marks the tuple that stands for an Item, which a checkpoint could only hold as code."""


def parts(value: Any, route: Route = ()) -> Iterator[tuple[Route, Any]]:
    """`value` and everything inside it."""
    yield route, value
    if isinstance(value, dict | list | tuple | set):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from parts(inner, (*route, key))


def storable(value: Any, route: Route = ()) -> Any:
    """`value` as a checkpoint can give it back. What it could not is refused now, and by name."""
    if isinstance(value, Item):
        return ITEM, *value
    if isinstance(value, Tensor) or type(value) in PLAIN:
        return value
    if type(value) in MAPPINGS:
        pairs = {storable(k, route): storable(v, (*route, k)) for k, v in value.items()}
        return type(value)(pairs)
    if type(value) in COLLECTIONS:
        return type(value)(storable(inner, (*route, index)) for index, inner in enumerate(value))
    raise UserError(
        f"carried{''.join(f'[{key!r}]' for key in route)} is a {type(value).__name__}; "
        "a checkpoint keeps only tensors, items, numbers, text, lists, tuples, sets and dicts"
    )


def restored(stored: Any, device: str) -> Any:
    """The reverse of `storable`, with every tensor on the device."""
    if isinstance(stored, Tensor):
        return stored.detach().to(device).requires_grad_(stored.requires_grad)
    if type(stored) in MAPPINGS:
        return type(stored)({restored(k, device): restored(v, device) for k, v in stored.items()})
    if type(stored) is tuple and len(stored) == 3 and type(stored[0]) is str and stored[0] == ITEM:
        return Item(*stored[1:])
    if type(stored) in COLLECTIONS:
        return type(stored)(restored(inner, device) for inner in stored)
    return stored


def revive(current: Any, saved: Any, in_place: Collection[Route], route: Route = ()) -> Any:
    """`saved`, written into those parts of `current` that the method had only changed in place.

    A method that resumes may already hold references to them, and those must see the saved values.
    """
    if route not in in_place or type(current) is not type(saved):
        return saved
    if isinstance(saved, Tensor) and saved.shape == current.shape:
        current.detach().copy_(saved)
    elif isinstance(saved, dict):
        inner = {k: revive(current.get(k), v, in_place, (*route, k)) for k, v in saved.items()}
        current.clear()
        dict.update(current, inner)
    elif type(saved) in (list, tuple):
        pairs = enumerate(zip([*current, *saved], saved, strict=False))
        revived = [revive(old, new, in_place, (*route, index)) for index, (old, new) in pairs]
        if isinstance(saved, tuple):
            return tuple(revived)
        current[:] = revived
    elif isinstance(saved, set):
        current.clear()
        current |= saved
    else:
        return saved
    return current
