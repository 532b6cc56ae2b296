"""Recipes that version 0.2 stored, in today's schema and with the meaning that they had."""

from typing import Any


def upgraded_recipe(stored: dict[str, Any]) -> dict[str, Any]:
    """Its kind is told by a key that only that kind has."""
    added: dict[str, dict[str, Any]] = {
        "queries": {"summed_loss": False},
        "plane": {"side": 1.75, "align_corners": False, "initialisation": "uniform"},
        "channels": {"kernel": 4, "augmentation": "crops"},
        "gdumb_steps": {"head_bias": True, "augmentation": "mild"},
    }
    recipe = {name: value for key in added if key in stored for name, value in added[key].items()}
    if "encoder" in stored:
        recipe["encoder"] = stored["encoder"] | {
            "initialisation": "uniform",
            "architecture": None,
            "frozen": False,
        }
    return stored | recipe
