"""`cshapes doctor`."""

import os
from typing import Annotated

import typer

from pipeline.commands.options import ConfigFiles, Pairs, Words, targets_and_config
from pipeline.commands.run import with_profiles
from pipeline.errors import UserError

Profiles = Annotated[list[str] | None, typer.Option("--profile", help="A profile, as for `run`.")]


def doctor(
    words: Words = None,
    config: Pairs = None,
    configfile: ConfigFiles = None,
    profile: Profiles = None,
) -> None:
    """Check the data paths, Blender, GPUs and SLURM, and say how to mend each."""
    from pipeline.commands.doctor.checkup import Checkup
    from pipeline.commands.doctor.findings import show

    named = profile or filter(None, [os.environ.get("SNAKEMAKE_PROFILE")])
    profiles = with_profiles([f"--profile={name}" for name in named])[1::2]
    failed = []
    for topic, finding in Checkup(*targets_and_config(words, config, configfile), profiles):
        typer.echo(show(topic, finding))
        failed += [topic] * (finding.status == "FAIL")
    if failed:
        raise UserError(f"the study cannot run: see {', '.join(dict.fromkeys(failed))}")
    typer.echo("The study can run.")
