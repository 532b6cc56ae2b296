"""A method's `carried` dictionary on its way into a checkpoint and back."""

from collections.abc import Collection, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from pipeline.errors import UserError

Route = tuple[Any, ...]
"""The keys and indices that lead to a part."""
PLAIN = (type(None), bool, int, float, complex, str, bytes, torch.dtype, torch.device)


def parts(value: Any, route: Route = ()) -> Iterator[tuple[Route, Any]]:
    """`value` and everything inside it."""
    yield route, value
    if isinstance(value, dict | list | tuple | set):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from parts(inner, (*route, key))


def storable(carried: dict[str, Any]) -> dict[str, Any]:
    """Refuse now what a checkpoint could hold, but never be opened with."""
    for route, value in parts(carried):
        if not (type(value) in PLAIN or isinstance(value, dict | list | tuple | set | Tensor)):
            raise UserError(
                f"carried{''.join(f'[{key!r}]' for key in route)} is a {type(value).__name__}; "
                "a checkpoint keeps only tensors, numbers, text, lists and dictionaries"
            )
    return carried


def on_device(value: Any, device: str) -> Any:
    def moved(tensor: Tensor) -> Tensor:
        return tensor.detach().to(device).requires_grad_(tensor.requires_grad)

    return tree_map_only(Tensor, moved, value)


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
    elif isinstance(saved, list | tuple):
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
