"""An analysis's few numbers, as JSON with a checksum."""

import json
from pathlib import Path
from typing import Any

from pipeline.settings.fingerprint import fingerprint
from pipeline.store.atomic import write_text
from pipeline.store.formats import damaged


def write_analysis(path: Path, result: Any) -> None:
    write_text(path, json.dumps({"result": result, "checksum": fingerprint(result)}))


def read_analysis(path: Path) -> Any:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise damaged(path, error) from None
    if content.get("checksum") != fingerprint(content.get("result")):
        raise damaged(path, "wrong checksum")
    return content["result"]
