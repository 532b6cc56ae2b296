"""The config that a command line gives. Snakemake would keep only the last of a repeated option."""

import argparse
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from snakemake.cli import parse_config
from snakemake.common.configfile import load_configfile
from snakemake.exceptions import WorkflowError
from snakemake.utils import update_config

from pipeline.errors import UserError
from pipeline.settings.load import refuse_repeats


def read_config(files: Iterable[Path], pairs: Sequence[str]) -> dict[str, Any]:
    """./config.yaml, under the config files, under the KEY=VALUE pairs. Headings are merged."""
    config: dict[str, Any] = {}
    try:
        for file in [*Path().glob("config.yaml"), *files]:
            refuse_repeats(file.read_bytes(), str(file))
            update_config(config, load_configfile(file))
        for key, _, value in (pair.partition("=") for pair in pairs):
            refuse_repeats(value, f"--config {key}")
        update_config(config, parse_config(pairs))
    except (WorkflowError, ValueError) as error:
        raise UserError(str(error)) from None
    return config


def whole_config(workflow: Any, arguments: Sequence[str]) -> dict[str, Any]:
    """The workflow's config, with what Snakemake dropped from these command-line arguments."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", nargs="*", action="append", default=[])
    parser.add_argument("--configfile", "--configfiles", nargs="*", action="append", default=[])
    typed, given = parser.parse_known_args(arguments)[0], workflow.config_settings
    # A caller of Snakemake's API has a command line of its own, which is none of our business.
    pairs = chain(*typed.config) if typed.config[-1:] == [given.config_args] else ()
    dropped = list(map(Path, chain(*typed.configfile[:-1]))) if given.configfiles else []
    if dropped and workflow.overwrite_workdir:
        raise UserError("--configfile is given twice; with --directory, list the files after one")
    config = read_config([*dropped, *given.configfiles], list(pairs))
    update_config(config, given.config)
    return config
