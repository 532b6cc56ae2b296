"""Pretrained weights: a safetensors file, which names its timm architecture where that is known."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from pipeline.errors import UserError
from pipeline.store import formats
from pipeline.store.atomic import writing


def read_architecture(path: Path) -> str | None:
    return (_opened(path).metadata() or {}).get("architecture")


def read_names(path: Path) -> list[str]:
    return _opened(path).keys()


def _opened(path: Path) -> Any:
    try:
        return safe_open(path, "numpy")
    except SafetensorError as error:
        raise formats.damaged(path, error) from None


def store_weights(source: Path, target: Path, architecture: str | None) -> None:
    """`source` is a safetensors file, or a state dictionary that torch saved."""
    import torch
    from safetensors.torch import load_file, save

    try:
        if source.suffix == ".safetensors":
            tensors = load_file(source)
        else:
            tensors = torch.load(source, map_location="cpu", weights_only=True)
        own = {name: tensor.contiguous().clone() for name, tensor in tensors.items()}
    except Exception:  # each format has several of its own
        raise UserError(
            f"weights: {source} is neither a safetensors file nor a state dictionary"
        ) from None
    with writing(target) as scratch:
        scratch.write_bytes(save(own, {"architecture": architecture} if architecture else None))
