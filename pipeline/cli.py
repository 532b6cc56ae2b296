"""The `cshapes` command."""

import sys

import typer

from pipeline.commands.clean import clean
from pipeline.commands.compare import compare
from pipeline.commands.doctor import doctor
from pipeline.commands.export import export
from pipeline.commands.meshes import render, sdf
from pipeline.commands.plan import plan
from pipeline.commands.predict import predict
from pipeline.commands.run import run
from pipeline.commands.score import score
from pipeline.commands.status import status
from pipeline.errors import UserError

app = typer.Typer(
    help="Continual 3D shape reconstruction, from raw meshes to every figure.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)(run)
for command in (status, plan, doctor, clean, compare, export, sdf, render, score, predict):
    app.command()(command)


def main() -> None:
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
    except typer.TyperException as error:
        sys.exit(f"cshapes: {error.format_message()}")
    except (UserError, OSError) as error:
        sys.exit(f"cshapes: {error}")
