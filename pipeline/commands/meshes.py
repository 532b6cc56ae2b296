"""`cshapes sdf`, `render` and `score`, which work on single files."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from pipeline.commands.options import Output, about, check_output

Mesh = Annotated[
    Path,
    typer.Argument(help="An OBJ, OFF, PLY, STL, glTF, FBX, USD or .blend file.", metavar="MESH"),
]
Up = Annotated[
    Literal["y", "z"], typer.Option(help="The axis that points up, if the file does not say.")
]
Seed = Annotated[int, typer.Option(help="Chooses the random samples or poses.")]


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

    check_output(output, mesh, points)
    arrays: dict[str, Any]
    with about(mesh):
        if points:
            given = read_points(points)
            distances = signed_distance(load_mesh(mesh, up=up), given, backend=backend)
            arrays = {"points": given, "sdf": distances}
        else:
            arrays = sample_sdf(mesh, backend=backend, up=up, seed=seed)
    with writing(output) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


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

    check_output(output, mesh)
    with about(mesh):
        write_views(output, render_views(mesh, views=views, size=size, up=up, seed=seed))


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
        with about(path):
            surfaces.append(read_surface(path))
    scores = surface_scores(surfaces[0], surfaces[1], scaling=scaling, outer=outer, seed=seed)
    protocol = {"scaling": scaling, "surface": "outer" if outer else "all faces", "seed": seed}
    print(json.dumps(scores | {"protocol": protocol}, indent=2))
