"""`cshapes predict`."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.commands.options import Output, check_output
from pipeline.errors import UserError

SUFFIXES = (".obj", ".ply", ".glb")


def predict(
    checkpoint: Annotated[Path, typer.Argument(help="An exposure-<n>.pt of a shape run.")],
    source: Annotated[
        Path,
        typer.Argument(
            help="An image, an .h5 from `cshapes render`, a shard or a point cloud.",
            metavar="INPUT",
        ),
    ],
    output: Output,
    id: Annotated[str | None, typer.Option(help="The object, in a shard.")] = None,
    view: Annotated[int | None, typer.Option(min=0, help="The view, in an .h5 file.")] = None,
    model: Annotated[
        str | None, typer.Option(help="The module:object of a model that is not built in.")
    ] = None,
    resolution: Annotated[
        int, typer.Option(min=2, max=64, help="Cells a side of MISE's first grid.")
    ] = 16,
    refinements: Annotated[int, typer.Option(min=0, max=4, help="How often MISE halves them.")] = 2,
) -> None:
    """Write the shape that a checkpoint predicts to an OBJ, PLY or GLB file."""
    check_output(output, checkpoint, source)
    if output.suffix.lower() not in SUFFIXES:
        raise UserError(f"{output} must end in one of {', '.join(SUFFIXES)}")

    from pipeline.prediction import shapes
    from pipeline.store.single_files import write_shape

    grid = {"resolution": resolution, "refinements": refinements}
    write_shape(output, shapes.predict(checkpoint, source, id=id, view=view, model=model, **grid))
