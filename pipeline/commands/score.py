"""`cshapes score`, of one shape or of an exported folder."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.commands.options import ConfigFiles, Pairs, about
from pipeline.commands.studies import plan_of
from pipeline.errors import UserError


def score(
    prediction: Annotated[
        Path,
        typer.Argument(
            help="A mesh or an (N, 3) .npy file; or a folder from `cshapes export`.",
            metavar="PREDICTION",
        ),
    ],
    words: Annotated[
        list[str] | None,
        typer.Argument(
            help="For a file, the truth in the same frame; it may be an .npz from `cshapes sdf`.",
            metavar="[TRUTH | --config KEY=VALUE...]",
        ),
    ] = None,
    config: Pairs = None,
    configfile: ConfigFiles = None,
    scaling: Annotated[
        Literal["truth", "own"],
        typer.Option(help="`own` first resizes each shape by its own extent, as published."),
    ] = "truth",
    outer: Annotated[
        bool, typer.Option("--outer/--all-faces", help="Whether inner parts are left out.")
    ] = True,
    seed: Annotated[int, typer.Option(help="Chooses the random samples.")] = 0,
) -> None:
    """Print one shape's scores as JSON, or score a folder of predictions as a study does."""
    if not prediction.exists():
        raise UserError(f"{prediction} does not exist")
    if prediction.is_dir():
        if (scaling, outer, seed) != ("truth", True, 0):
            raise UserError("a folder is scored by the study's protocol: use --config scoring=...")
        plan = plan_of(words, config, configfile)

        from pipeline.exchange.scoring import score_folder
        from pipeline.report.comparison import as_text

        print(as_text(score_folder(plan, prediction), {}))
        print(f"All metrics are in {prediction / 'scores.csv'} and {prediction / 'summary.csv'}.")
    elif config or configfile or not words or len(words) > 1:
        raise UserError("to score a single prediction, name one file as its truth, and no --config")
    else:
        _score_one(prediction, Path(words[0]), scaling, outer, seed)


def _score_one(prediction: Path, truth: Path, scaling: str, outer: bool, seed: int) -> None:
    from pipeline import surface_scores
    from pipeline.store.single_files import read_surface

    surfaces = []
    for path in (prediction, truth):
        with about(path):
            surfaces.append(read_surface(path))
    scores = surface_scores(surfaces[0], surfaces[1], scaling=scaling, outer=outer, seed=seed)
    protocol = {"scaling": scaling, "surface": "outer" if outer else "all faces", "seed": seed}
    print(json.dumps(scores | {"protocol": protocol}, indent=2))
