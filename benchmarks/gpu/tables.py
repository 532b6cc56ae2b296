"""What was measured of each network, as tables and as failures."""

from typing import Any

from tabulate import tabulate

from benchmarks.measuring import target

Figures = dict[str, Any]
"""What was measured of one network. What was not reads as NaN."""


def failures(figures: Figures) -> list[str]:
    tests = {
        "its float32 gradient is not the CPU's": figures["error float32"] < 0.01,
        "it resumes to other weights": figures["resumed"] <= max(3 * figures["repeated"], 1e-3),
        "it did not learn": figures["score"] > figures["untrained"],
    }
    raised = [why for name, why in figures.items() if name.startswith("failed")]
    return raised or [why for why, passed in tests.items() if not passed]


def targets(sdfnet: Figures) -> str:
    ratio, waiting = sdfnet["plain step"] / sdfnet["step"], 1 - sdfnet["step"] / sdfnet["loop"]
    fast, fed = target("4x", ratio >= 4), target("10%", waiting < 0.1)
    return f"SDFNet's targets on an H100: a step's ratio of {fast}; waiting under {fed}."


def tables(found: dict[str, Figures]) -> list[str]:
    speeds = {
        "Plain step, ms": lambda f: 1000 * f["plain step"],
        "Our step, ms": lambda f: 1000 * f["step"],
        "Times as fast": lambda f: f["plain step"] / f["step"],
        "With loading, ms": lambda f: 1000 * f["loop"],
        "Waiting, %": lambda f: max(100 * (1 - f["step"] / f["loop"]), 0),
        "Plain GiB": lambda f: f["plain memory"],
        "Our GiB": lambda f: f["memory"],
        "First compile, s": lambda f: f["compiling"],
        "Later starts, s": lambda f: f["start"],
    }
    soundness = {
        **{
            f"Error, {k}": lambda f, k=k: f[f"error {k}"]
            for k in ("float32", "bfloat16", "float16")
        },
        **{f"11 GB, {k}, GiB": lambda f, k=k: f[f"small {k}"] for k in ("float16", "float32")},
        "Resumed": lambda f: f["resumed"],
        "Repeated": lambda f: f["repeated"],
    }
    learning = {
        "Metric": lambda f: f["metric"],
        "Untrained": lambda f: f["untrained"],
        "Trained": lambda f: f["score"],
        "Scoring an item, ms": lambda f: 1000 * f["scoring"],
    }
    every: list[dict[str, Any]] = [speeds, soundness, learning]
    return [
        tabulate(
            [
                [name, *(cell(figures) for cell in columns.values())]
                for name, figures in found.items()
            ],
            ["Network", *columns],
            "github",
            floatfmt=".3g",
        )
        for columns in every
    ]
