"""From a user's config to checked settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from pipeline.errors import UserError
from pipeline.settings.schema import Settings

PRESETS = Path(__file__).with_name("presets.yaml")
REPLACED_BY_STEPS = {"epochs", "min_steps", "gdumb_steps"}


def load_settings(config: Mapping[str, Any]) -> Settings:
    """Lay `config` over its preset, which lies over the paper's values, and check the result."""
    given = {key: value for key, value in config.items() if value not in (None, "")}
    presets = yaml.safe_load(PRESETS.read_bytes())
    preset = str(given.get("preset", "demo"))
    if preset not in presets:
        raise UserError(f"preset: '{preset}' is not one of {', '.join(presets)}")
    paper = Settings(preset="paper", results=Path("results", preset).absolute()).model_dump()
    defaults = overlay(paper, presets[preset])
    values = overlay(defaults | ({"seeds_of": {}} if "seeds" in given else {}), given)
    settings = Settings.checked(**values | {"preset": preset})
    _check_paths(settings)
    return settings


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes`, at any depth. New `epochs` cancel the `steps` of `base`."""
    merged = dict(base)
    if "steps" in base and changes.keys() & REPLACED_BY_STEPS:
        merged["steps"] = None
    for key, value in changes.items():
        if not isinstance(merged.get(key), Mapping):
            # Snakemake hands over nested `--config` values as text.
            merged[str(key)] = None if value in ("null", "None", "") else value
        elif value is not None:  # a heading whose keys are all commented out changes nothing
            merged[key] = overlay(merged[key], value) if isinstance(value, Mapping) else value
    return merged


def refuse_repeats(text: str | bytes, source: str) -> None:
    """YAML and JSON readers keep only the last of a key that stands twice under one heading."""
    try:
        waiting, seen = [yaml.compose(text)], set()
    except yaml.YAMLError:  # whoever reads its values will say so
        return
    for node in waiting:
        if not isinstance(node, yaml.CollectionNode) or node in seen:
            continue
        seen.add(node)
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
            continue
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines and name != "<<":
                where = f", on lines {lines[name]} and {line}" if lines[name] != line else ""
                raise UserError(f"{source}: '{name}' is given twice{where}; merge the two")
            lines[name] = line
            waiting.append(value)


def _check_paths(settings: Settings) -> None:
    folders = [("meshes", settings.meshes), ("backgrounds", settings.backgrounds)]
    others = [("labels", settings.labels), *(("split", path) for path in settings.split_files)]
    others += [("images", path) for path in settings.images]
    for key, path in folders + others:
        if path and not path.exists():
            raise UserError(f"{key}: {path} does not exist")
    nearest = next(path for path in (settings.results, *settings.results.parents) if path.exists())
    for key, path in [*folders, ("results", nearest)]:
        if path and not path.is_dir() and (key, path.suffix.lower()) != ("meshes", ".zip"):
            raise UserError(f"{key}: {path} is a file, and must be a folder")
    for key, path in folders + others:
        if path and settings.results.resolve().is_relative_to(path.resolve()):
            raise UserError(f"results: must not lie inside {key} ({path}), or it would be input")
