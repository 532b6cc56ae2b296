"""`cshapes clean`."""

import shutil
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
    """List the cached files that the current settings do not use."""
    from pipeline.store.lease import leased
    from pipeline.workflow.plan.cleaning import size, unused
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
    if delete:
        with leased(plan.root):
            pass
    sizes = {path: size(path) for path in unused(plan)}
    for path, taken in sizes.items():
        print(f"{taken / 1e6:10.1f} MB  {path.relative_to(plan.root)}")
        if delete and path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif delete:
            path.unlink()
    outcome = "deleted" if delete else "unused; --delete removes them" if sizes else "unused"
    print(f"{sum(sizes.values()) / 1e6:10.1f} MB  {outcome}")
