"""The `cshapes` command. Each subcommand imports what it needs, so that `--help` is instant."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from pipeline.errors import MeshError, UserError

app = typer.Typer(
    help="Continual 3D shape reconstruction, from raw meshes to every figure.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Mesh = Annotated[Path, typer.Argument(help="An OBJ, OFF, PLY, STL or GLB file.", metavar="MESH")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Up = Annotated[Literal["y", "z"], typer.Option(help="The axis that points up in the file.")]
Seed = Annotated[int, typer.Option(help="Chooses the random samples or poses.")]


@app.command(
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def run(context: typer.Context) -> None:
    """Run the workflow from any folder. All arguments go to Snakemake."""
    package = Path(__file__).parent
    snakefile = next(p for p in (package / "Snakefile", package.parent / "Snakefile") if p.exists())
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(snakefile), *context.args]
    os.execv(sys.executable, command)


@app.command()
def sdf(
    mesh: Mesh,
    output: Output,
    points: Annotated[
        Path | None, typer.Option(help="An (N, 3) .npy file of points in the normalised frame.")
    ] = None,
    backend: Literal["flood", "mesh-to-sdf"] = "flood",
    up: Up = "y",
    seed: Seed = 0,
) -> None:
    """Write `points` and `sdf` to an .npz file: the paper's samples, or the given points."""
    import numpy as np

    from pipeline import load_mesh, sample_sdf, signed_distance
    from pipeline.store.atomic import writing
    from pipeline.store.loose import read_points

    _check_output(output, mesh, points)
    arrays: dict[str, Any]
    with _about(mesh):
        if points:
            given = read_points(points)
            distances = signed_distance(load_mesh(mesh, up=up), given, backend=backend)
            arrays = {"points": given, "sdf": distances}
        else:
            arrays = sample_sdf(mesh, backend=backend, up=up, seed=seed)
    with writing(output) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


@app.command()
def render(
    mesh: Mesh,
    output: Output,
    views: Annotated[int, typer.Option(min=1, help="How many poses.")] = 25,
    size: Annotated[int, typer.Option(help="Side of a view, in pixels.")] = 256,
    up: Up = "y",
    seed: Seed = 0,
) -> None:
    """Write RGB views, depth, normals, silhouettes, poses and intrinsics to an HDF5 file."""
    from pipeline import render_views
    from pipeline.store.loose import write_views

    _check_output(output, mesh)
    with _about(mesh):
        write_views(output, render_views(mesh, views=views, size=size, up=up, seed=seed))


@app.command()
def score(
    prediction: Annotated[Path, typer.Argument(help="A mesh, or an (N, 3) .npy file.")],
    truth: Annotated[
        Path, typer.Argument(help="The same, in the same frame; or an .npz from `cshapes sdf`.")
    ],
    scaling: Annotated[
        Literal["truth", "own"],
        typer.Option(help="Scale both by the truth's size, or each by its own, as published."),
    ] = "truth",
    outer: Annotated[
        bool, typer.Option("--outer/--all-faces", help="Whether inner parts are left out.")
    ] = True,
    seed: Seed = 0,
) -> None:
    """Print F-scores, Chamfer distance and normal consistency as JSON."""
    from pipeline import surface_scores
    from pipeline.store.loose import read_surface

    surfaces = []
    for path in (prediction, truth):
        with _about(path):
            surfaces.append(read_surface(path))
    scores = surface_scores(surfaces[0], surfaces[1], scaling=scaling, outer=outer, seed=seed)
    protocol = {"scaling": scaling, "surface": "outer" if outer else "all faces", "seed": seed}
    print(json.dumps(scores | {"protocol": protocol}, indent=2))


@contextmanager
def _about(path: Path) -> Iterator[None]:
    """A MeshError gives only the reason, so add the file."""
    try:
        yield
    except MeshError as error:
        raise UserError(f"{path}: {error}") from None


def _check_output(output: Path, *sources: Path | None) -> None:
    if output.is_dir():
        raise UserError(f"{output} is a folder; -o takes the name of a file")
    if output.resolve() in [source.resolve() for source in sources if source]:
        raise UserError(f"{output} is an input, and would be overwritten")


def main() -> None:
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
    except typer.TyperException as error:
        sys.exit(f"cshapes: {error.format_message()}")
    except (UserError, OSError) as error:
        sys.exit(f"cshapes: {error}")
