"""The study that a command's settings describe."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.commands.options import targets_and_config
from pipeline.errors import UserError

if TYPE_CHECKING:
    from pipeline.workflow.plan.targets import Plan

Settings = Annotated[list[str] | None, typer.Argument(metavar="[--config KEY=VALUE...]")]


def plan_of(
    words: Sequence[str] | None, pairs: Sequence[str] | None, files: Sequence[Path] | None
) -> "Plan":
    """`words` are the settings after the first, which arrive as arguments."""
    from pipeline.workflow.plan.study import Study
    from pipeline.workflow.plan.targets import Plan

    stray, config = targets_and_config(words, pairs, files)
    if stray:
        raise UserError(f"'{stray[0]}' is not a setting like KEY=VALUE")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pipeline.progress").setLevel(logging.INFO)
    return Plan(Study.scan(config))
