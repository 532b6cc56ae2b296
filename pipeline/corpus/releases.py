"""Published data sets as they are downloaded: where their models lie, and their classes."""

import gzip
import json
import re
import zipfile
import zlib
from pathlib import Path

from pipeline.corpus.archives import open_zip
from pipeline.corpus.files import as_text, entries, is_zip
from pipeline.corpus.tables import Row, read_table
from pipeline.corpus.taxonomy import NAMES
from pipeline.errors import UserError

LVIS = "lvis-annotations.json.gz"
UNCATEGORISED = "uncategorised"
_GSO_MESH, _GSO_METADATA = "meshes/model.obj", "metadata.pbtxt"
_GSO_CATEGORY = re.compile(rb'categories\s*:?\s*\{\s*first:\s*"([^"]+)"')


def published_labels(root: Path) -> list[Row]:
    """The classes of Objaverse, ABO or Google Scanned Objects, if `root` holds one of them."""
    return [] if root.is_file() else _objaverse(root) or _abo(root) or _gso(root)


def toys4k_part(root: Path) -> Path | None:
    """Toys4K has each model in several downloads, and only the .blend files have colours."""
    names = (f"toys4k_{kind}_files{ending}" for kind in ("blend", "obj") for ending in ("", ".zip"))
    return next((root / name for name in names if (root / name).exists()), None)


def abo_folder(root: Path) -> Path | None:
    """The folder that holds ABO's `3dmodels/`, if `root` is that folder or lies in it."""
    above = {"3dmodels": root.parent, "original": root.parent.parent}.get(root.name, root)
    return above if (above / "3dmodels/original").is_dir() else None


def is_abo(path: str) -> bool:
    return "/3dmodels/original/" in path


def _objaverse(root: Path) -> list[Row]:
    for top in (root, root / "hf-objaverse-v1", *[root.parent] * (root.name == "glbs")):
        if (top / "glbs").is_dir() and (top / LVIS).is_file():
            return read_table("labels", top / LVIS)
    return []


def _abo(root: Path) -> list[Row]:
    """A model may be listed in several countries, and the first product type counts."""
    top = abo_folder(root)
    types: dict[str, str] = {}
    for path in sorted(top.glob("listings/metadata/listings_*.json.gz")) if top else ():
        try:
            with gzip.open(path) as lines:
                for product in (json.loads(line) for line in lines if b'"3dmodel_id"' in line):
                    kind = product.get("product_type") or UNCATEGORISED
                    name = kind if isinstance(kind, str) else kind[0]["value"]
                    types.setdefault(product["3dmodel_id"], name)
        except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, LookupError) as error:
            raise UserError(f"meshes: {path} is not one of ABO's listings ({error})") from None
    return [Row(name, id) for id, name in types.items()]


def _gso(root: Path) -> list[Row]:
    """Each model is a folder or a zip, with its category in its metadata."""
    models = [Path(e.path) for e in entries(root) if e.is_dir() or is_zip(e)]
    # Another corpus's zips are too large to open all of them for nothing.
    if all(_gso_metadata(path) is None for path in models[:3]):
        return []
    rows = {}
    for path in models:
        if (metadata := _gso_metadata(path)) is not None:
            match = _GSO_CATEGORY.search(metadata)
            name = match[1].decode(errors="replace") if match else "None"
            id = as_text(path.name.removesuffix(".zip"))
            rows[id] = Row(UNCATEGORISED if name == "None" else name, id)
    return list(rows.values())


def _gso_metadata(path: Path) -> bytes | None:
    """None unless `path` is a GSO model. Empty where the model has lost that file."""
    if path.is_dir():
        file = path / _GSO_METADATA
        if not (path / _GSO_MESH).is_file():
            return None
        return file.read_bytes() if file.is_file() else b""
    if path.stem in NAMES:
        return None
    with open_zip(path) as archive:
        names = set(archive.namelist())
        top = next((top for top in ("", f"{path.stem}/") if top + _GSO_MESH in names), None)
        try:
            return None if top is None else archive.read(top + _GSO_METADATA)
        except (KeyError, RuntimeError, zipfile.BadZipFile, zlib.error):
            return b""
