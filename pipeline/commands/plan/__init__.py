"""`cshapes plan`."""

from typing import Annotated

import typer

from pipeline.commands.options import ConfigFiles, Pairs, Words, targets_and_config


def plan(
    words: Words = None,
    config: Pairs = None,
    configfile: ConfigFiles = None,
    measure: Annotated[bool, typer.Option(help="Time here what no job has recorded yet.")] = True,
) -> None:
    """The jobs, time and disk that a target still needs. It changes no result."""
    from pipeline.commands.plan.forecast import forecast
    from pipeline.commands.plan.summary import summarise
    from pipeline.settings.load import load_settings
    from pipeline.workflow.estimates.pace import SIZED

    targets, given = targets_and_config(words, config, configfile)
    settings = load_settings(given)
    typer.echo(f"Planning {' '.join(targets) or 'figures'}, preset {settings.preset} ...", err=True)
    typer.echo(summarise(forecast(targets, given, SIZED if measure else ()), settings))
