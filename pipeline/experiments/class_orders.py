"""Classes as people write them down: in a config, or in the authors' `.npz` files."""

import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import numpy as np
import yaml

from pipeline.corpus.names import loosely
from pipeline.corpus.taxonomy import class_name
from pipeline.errors import UserError
from pipeline.settings.section import unknown

Key = str | int | float | bool
KEY = "all_classes"
MOST_BYTES = 1 << 22
"""Of an order, unpacked. The authors' longest has 4 kB."""


def is_order_file(key: object) -> bool:
    return isinstance(key, str) and key.lower().endswith(".npz")


def read_order(path: Path) -> list[list[Key]]:
    """The rows of the array `all_classes`. Nothing is unpickled."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            if KEY not in names:
                raise UserError(f"{path} has no array '{KEY}', only {', '.join(names) or 'none'}")
            if archive.getinfo(f"{KEY}.npy").file_size > MOST_BYTES:
                raise UserError(f"{path} is too large for a class order")
            rows = np.lib.format.read_array(archive.open(f"{KEY}.npy"), allow_pickle=False)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError):
        raise UserError(f"{path} is not a whole .npz file") from None
    except (ValueError, MemoryError):
        rows = np.empty(0)
    if rows.ndim not in (1, 2) or not rows.size or rows.dtype.kind not in "USiuf":
        raise UserError(
            f"{path}: '{KEY}' must be an array of text or numbers with a row for each exposure. "
            "Rows of unequal length are stored as a pickle, so list those in the config"
        )
    if rows.dtype.kind == "S":
        rows = np.char.decode(rows, errors="replace")
    return rows.reshape(len(rows), -1).tolist()


def class_named(key: Key, classes: Collection[str]) -> str:
    """The class that a name or a synset stands for, in any letter case, and in quotes or not."""
    if isinstance(key, str) and key in classes:
        return key
    synset = class_name(key if isinstance(key, int) else str(key).strip())
    spellings = {loosely(str(key).strip()), loosely(synset)}
    found = [name for name in classes if loosely(name) in spellings or _unquoted(name, key)]
    if len(found) > 1:
        raise UserError(f"{key} could be '{found[0]}' or '{found[1]}'; write that, in quotes")
    if not found:
        raise UserError(unknown("class", synset, classes))
    return found[0]


def _unquoted(name: str, key: Key) -> bool:
    """Whether YAML makes `key` of this name, as it makes 8 of 010, and false of no."""
    if isinstance(key, str) or not (name.isascii() and name.isalnum()):
        return False
    return repr(yaml.safe_load(name)) == repr(key)
