"""Small corpora on disk."""

import io
import zipfile

from pipeline.corpus import listing
from pipeline.corpus.contents import with_contents
from pipeline.corpus.corpus import Corpus
from pipeline.settings.load import load_settings

QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def corners(x, y, z):
    return [(a, b, c) for a in (0, x) for b in (0, y) for c in (0, z)]


def box(x, y=1, z=0.5):
    """An OBJ file, whose length does not depend on the sides."""
    lines = [f"v {a:.4f} {b:.4f} {c:.4f}" for a, b, c in corners(x, y, z)]
    return "\n".join(lines + ["f " + " ".join(str(n + 1) for n in quad) for quad in QUADS]) + "\n"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def zipped(files, rename=str, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(rename(name), data)
    return content.getvalue()


def list_meshes(root):
    """The objects with their hashes, before they are split."""
    return with_contents(root, listing.list_meshes(root).objects)


def scan(meshes, **config):
    return Corpus.scan(load_settings({"meshes": meshes, **config}))
