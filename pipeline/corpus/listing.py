"""Finding the objects under `meshes`, by whichever source gives them their classes."""

import re
from collections.abc import Sequence
from pathlib import Path

from pipeline.corpus.folders import list_class_folders
from pipeline.corpus.labelled import list_labelled
from pipeline.corpus.names import loosely
from pipeline.corpus.releases import LVIS, abo_folder, published_labels, toys4k_part
from pipeline.corpus.sources import Listing
from pipeline.corpus.tables import Row, read_table
from pipeline.errors import UserError
from pipeline.formats.kinds import MESH_SUFFIXES

_OBJAVERSE_FOLDER = re.compile(r"glbs|hf-objaverse-v1|000-\d{3}")


def list_meshes(root: Path, labels: Path | None = None, split: Sequence[Row] = ()) -> Listing:
    """Classes come from `labels`, or from the data set's own files, or from its folders.

    They come from the rows of `split` if it has classes, and none of them is found otherwise.
    """
    try:
        if labels:
            return list_labelled(root, read_table("labels", labels), "labels")
        if rows := published_labels(root):
            listing = list_labelled(root, rows, "labels")
        else:
            listing = list_class_folders(root, toys4k_part(root) or root)
        classes = {found.class_name for found in listing.objects if not found.problem}
        named = {loosely(name) for name in {row.class_name for row in split} if name}
        if named and named.isdisjoint(map(loosely, classes)):
            return list_labelled(root, split, "split")
    except OSError as error:
        raise UserError(f"meshes: cannot read {error.filename or root}: {error.strerror}") from None
    if not rows:
        _check_classes(root, listing)
    return listing


def _check_classes(root: Path, listing: Listing) -> None:
    """Refuse folders that only pass for classes."""
    classes = {found.class_name for found in listing.objects}
    if abo_folder(root):
        raise UserError(
            f"meshes: {root} holds ABO's models without their classes. Unpack abo-listings.tar "
            "beside 3dmodels/, or give `labels`"
        )
    if classes and all(map(_OBJAVERSE_FOLDER.fullmatch, classes)):
        raise UserError(
            f"meshes: {root} holds Objaverse's models without their classes. Give `labels`, "
            f"such as its {LVIS}"
        )
    if all(found.problem for found in listing.objects):
        raise UserError(
            f"meshes: {root} holds no class folder with meshes ({', '.join(MESH_SUFFIXES)}), "
            "and no zip of one. To give classes to files at any depth, set `labels`"
        )
