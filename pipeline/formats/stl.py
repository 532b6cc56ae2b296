"""STL, text or binary, which trimesh parses. It holds geometry alone."""

import io
from pathlib import Path

import numpy as np
from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

from pipeline.formats import limits
from pipeline.formats.model import Model, plain_model


def read_stl(path: Path, *, appearance: bool) -> Model:
    content = path.read_bytes()
    count = int.from_bytes(content[80:84], "little")
    size = 84 + 50 * count
    # A binary file may begin with "solid" too, and may be padded to a whole block.
    is_text = len(content) != size and b"endsolid" in content[-1024:].lower()
    if not is_text and (len(content) < size or _is_a_face(content[size:])):
        raise limits.damaged("STL")
    limits.check_face_count(content.lower().count(b"endfacet") if is_text else count)
    try:
        if is_text:  # Names may be in any encoding.
            read = load_stl_ascii(io.BytesIO(content.decode("latin-1").encode()))
        else:
            read = load_stl_binary(io.BytesIO(content[:size]))
        solids = read.get("geometry", {"": read}).values()
        corners = np.concatenate([solid["vertices"] for solid in solids], dtype=np.float64)
    except ValueError:
        raise limits.damaged("STL") from None
    faces = np.arange(len(corners)).reshape(-1, 3)
    limits.check_corners(corners, faces)
    return plain_model(corners, faces)


def _is_a_face(rest: bytes) -> bool:
    """Whether what follows the declared faces is more of them, and not padding."""
    return len(rest) % 50 == 0 and len(set(rest)) > 2
