"""Checkpoints: tensors and plain values only, so that loading one can run no code."""

import pickle
from pathlib import Path
from typing import Any

import torch

from pipeline.errors import UserError
from pipeline.store import formats
from pipeline.store.atomic import writing


def save_checkpoint(path: Path, content: dict[str, Any]) -> None:
    header = {"format": "checkpoint", "version": formats.VERSIONS["checkpoint"]}
    with writing(path) as scratch:
        torch.save(header | content, scratch)


def load_checkpoint(path: Path) -> dict[str, Any]:
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except FileNotFoundError:
        raise UserError(f"{path} is missing; delete its folder to train the run again") from None
    except (RuntimeError, OSError, EOFError, pickle.UnpicklingError) as error:
        raise formats.damaged(path, error) from None
    formats.check_version(path, "checkpoint", content.get("format"), content.get("version"))
    return content
