"""Data that travel in the page compressed, and are unpacked only when a reader asks for them."""

import base64
import gzip
import io
import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from pipeline.store.tables import unguarded

TEXT_COLUMNS = "panel", "curve", "run", "class", "id", "synset", "versus"
"""A class may well be called 03001627."""


class Parcels(dict[str, str]):
    """By key, as base64, in which no text of a user's can end the element that holds it."""

    def add(self, key: str, data: object) -> str:
        """Bytes as they are, and anything else as JSON. Gives the key back."""
        if not isinstance(data, bytes):
            data = json.dumps(_plain(data), separators=(",", ":"), allow_nan=False).encode()
        self[key] = base64.b64encode(gzip.compress(data, 6, mtime=0)).decode()
        return key

    def add_table(
        self,
        name: str,
        caption: str,
        header: Sequence[str],
        rows: Iterable[Iterable[object]],
        files: Iterable[Path] = (),
    ) -> str:
        """The page saves it as `name`.csv and `name`.tex: from `files` if they are among them."""
        table = {"name": name, "caption": caption, "header": header, "rows": [*map(list, rows)]}
        texts = {file.suffix[1:]: file.read_text("utf-8") for file in files}
        return self.add(f"table {len(self)}", table | {"files": texts})

    def add_csv(self, path: Path, caption: str, latex: Path | None = None) -> str:
        text = dict.fromkeys(TEXT_COLUMNS, unguarded)
        table = pd.read_csv(path, converters=text, keep_default_na=False, na_values="")
        rows = table.itertuples(index=False)
        return self.add_table(path.stem, caption, [*table], rows, filter(None, (path, latex)))


def data_uri(picture: Image.Image) -> str:
    picture.convert("RGB").save(buffer := io.BytesIO(), "webp", quality=85)
    return f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _plain(data: Any) -> Any:
    """JSON has no NaN. Six digits are plenty. An array must be of integers."""
    if isinstance(data, float):
        rounded = float(f"{data:.6g}") if abs(data) < 1 else round(data, 6)
        return rounded if math.isfinite(data) else None
    if isinstance(data, dict):
        return {key: _plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [*map(_plain, data)]
    return data.tolist() if hasattr(data, "tolist") else data
