"""`cshapes clean`."""

from contextlib import nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from pipeline.commands.options import ConfigFiles, Pairs, Words, targets_and_config
from pipeline.errors import UserError


def clean(
    words: Words = None,
    config: Pairs = None,
    configfile: ConfigFiles = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete what is listed.")] = False,
) -> None:
    """List the cached files that the workflow wrote and the current settings do not use."""
    from pipeline.store.journal import drop_spent_journals
    from pipeline.store.lease import leased
    from pipeline.workflow.plan.cleaning import unused
    from pipeline.workflow.plan.study import Study
    from pipeline.workflow.plan.targets import Plan

    targets, settings = targets_and_config(words, config, configfile)
    if targets:
        raise UserError("clean takes no target: it keeps what any figure needs")
    plan = Plan(Study.scan(settings))
    # A forgotten `preset=` or `meshes=` would make everything look unused.
    if not plan.study.frozen_path.exists():
        raise UserError(
            f"No run in {plan.root} has had these settings and inputs. "
            "Give those of your run, or run with these first."
        )
    with leased(plan.root) if delete else nullcontext():
        ours, others = unused(plan)
        outcome = "deleted" if delete else "unused; --delete removes them" if ours else "unused"
        _list(ours, plan.root, outcome)
        if delete:
            for file in chain(*ours.values()):
                _remove(file, plan.root / "cache")
            drop_spent_journals(plan.root)
    if others:
        print()
        _list(others, plan.root, "unused, but kept: no journal shows that the workflow wrote them")


def _list(groups: dict[Path, list[Path]], root: Path, outcome: str) -> None:
    sizes = {top: sum(file.lstat().st_size for file in files) for top, files in groups.items()}
    for top, size in sizes.items():
        print(f"{size / 1e6:10.1f} MB  {top.relative_to(root)}")
    print(f"{sum(sizes.values()) / 1e6:10.1f} MB  {outcome}")


def _remove(file: Path, cache: Path) -> None:
    """With the folders that this leaves empty."""
    file.unlink()
    with suppress(OSError):
        for folder in file.relative_to(cache).parents[:-1]:
            (cache / folder).rmdir()
