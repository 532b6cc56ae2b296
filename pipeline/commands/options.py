"""The arguments that several commands take."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from pipeline.errors import MeshError, UserError

Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Words = Annotated[list[str] | None, typer.Argument(metavar="[TARGET]... [--config KEY=VALUE...]")]
Pairs = Annotated[list[str] | None, typer.Option("--config", help="Settings, as for Snakemake.")]
ConfigFiles = Annotated[list[Path] | None, typer.Option("--configfile", help="A file of settings.")]


def targets_and_config(
    words: Sequence[str] | None, pairs: Sequence[str] | None, files: Sequence[Path] | None
) -> tuple[list[str], dict[str, Any]]:
    """What Snakemake would see: ./config.yaml, under the config files, under `--config`.

    An option takes one value here, so every KEY=VALUE after the first arrives among the words.
    """
    from pipeline.workflow.engine.config import read_config

    words = words or []
    config = read_config(files or [], [*(pairs or []), *(word for word in words if "=" in word)])
    return [word for word in words if "=" not in word], config


@contextmanager
def about(path: Path) -> Iterator[None]:
    """A MeshError gives only the reason, so add the file."""
    try:
        yield
    except MeshError as error:
        raise UserError(f"{path}: {error}") from None


def check_output(output: Path, *sources: Path | None) -> None:
    if output.is_dir():
        raise UserError(f"{output} is a folder; -o takes the name of a file")
    if output.resolve() in [source.resolve() for source in sources if source]:
        raise UserError(f"{output} is an input, and would be overwritten")
