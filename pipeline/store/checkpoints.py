"""Checkpoints: tensors and plain values only, so that loading one can run no code."""

import io
import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch

from pipeline.errors import UserError
from pipeline.settings.released import upgraded_recipe
from pipeline.store import formats
from pipeline.store.atomic import writing

VERSION = formats.VERSIONS["checkpoint"]
UNREADABLE = (*formats.UNREADABLE, EOFError, ValueError, pickle.UnpicklingError, zipfile.BadZipFile)


def save_checkpoint(path: Path, content: dict[str, Any]) -> None:
    header = {"format": "checkpoint", "version": VERSION}
    buffer = io.BytesIO()  # torch's own writer would not say that the disk is full
    torch.save(header | content, buffer)
    with writing(path) as scratch:
        scratch.write_bytes(buffer.getbuffer())


def load_checkpoint(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:  # torch writes checksums, but never reads them
            if part := archive.testzip():
                raise formats.damaged(path, f"wrong checksum of {part}")
        content = torch.load(path, map_location="cpu", weights_only=True)
    except FileNotFoundError:
        raise UserError(f"{path} is missing; delete its folder to train the run again") from None
    except UNREADABLE as error:
        raise formats.damaged(path, error) from None
    header = content.get("format"), content.get("version")
    if header == ("checkpoint", 1):
        return _from_version_1(content)
    formats.check_version(path, "checkpoint", *header)
    return content


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """It held one optimiser's whole state dictionary, and recipes with fewer settings."""

    def upgraded(run: dict[str, Any]) -> dict[str, Any]:
        borrowed = run["features_of"] and upgraded(run["features_of"])
        recipe = upgraded_recipe(run["recipe"])
        return {"options": {}} | run | {"recipe": recipe, "features_of": borrowed}

    kind, optimiser = content["run"]["recipe"]["optimiser"], content["optimiser"]
    added: dict[str, Any] = {
        "steps": 0,
        "scaling": None,
        "pretrained": None,
        "reservoir": {"offered": {}, "outputs": []},
    }
    changed = {"version": VERSION, "run": upgraded(content["run"])}
    return added | content | changed | {"optimiser": optimiser and {kind: optimiser["state"]}}


def prune(path: Path, *, to_scored: bool) -> None:
    """Drop the optimiser's state; and if so told, the latest weights where the best are scored."""
    content, changes = load_checkpoint(path), dict[str, Any]()
    if content["optimiser"]:
        changes["optimiser"] = None
    if to_scored and content["best"]:
        changes |= {"network": content["best"], "best": None}
    if changes:
        save_checkpoint(path, content | changes | {"pruned": True})


def can_train_on(path: Path) -> bool:
    return path.exists() and "pruned" not in load_checkpoint(path)
