"""`cshapes export`."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.commands.options import ConfigFiles, Pairs
from pipeline.commands.studies import Settings, plan_of


def export(
    folder: Annotated[Path, typer.Argument(help="A new folder.", metavar="FOLDER")],
    settings: Settings = None,
    config: Pairs = None,
    configfile: ConfigFiles = None,
    run: Annotated[
        str, typer.Option(help="The run whose inputs, frame and schedule are exported.")
    ] = "sdfnet-vc-2.5d-single",
) -> None:
    """Write the test inputs, cameras and schedule as plain files, for another codebase."""
    plan = plan_of(settings, config, configfile)

    from pipeline.exchange import exporting
    from pipeline.exchange.problem import Problem

    exporting.export(problem := Problem(plan, run), folder)
    print(f"{len(problem.items)} inputs of {run} are in {folder}; its README.md says what to do.")
