"""`cshapes sdf` and `render`, which work on single files."""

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
    from pipeline.store.single_files import read_points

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
    from pipeline.store.single_files import write_views

    check_output(output, mesh)
    with about(mesh):
        write_views(output, render_views(mesh, views=views, size=size, up=up, seed=seed))
