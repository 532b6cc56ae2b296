"""One built-in object, written as ShapeNetCore.v2 would hold it, usual defects included."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from pipeline.corpus.builtin import devices, furniture, paint, vehicles, vessels
from pipeline.corpus.builtin.primitives import Finish, Part, Parts
from pipeline.errors import UserError
from pipeline.formats.colours import linear
from pipeline.seeding import generator

DESIGNS: dict[str, Callable[[Generator], Parts]] = {
    "03001627": furniture.chair,
    "02691156": vehicles.airplane,
    "04379243": furniture.table,
    "02958343": vehicles.car,
    "03636649": devices.lamp,
    "04256520": furniture.sofa,
    "02828884": furniture.bench,
    "02933112": furniture.cabinet,
    "03211117": devices.display,
    "04530566": vehicles.watercraft,
    "04090263": devices.rifle,
    "03691459": devices.loudspeaker,
    "03797390": vessels.mug,
    "02876657": vessels.bottle,
    "03467517": devices.guitar,
    "02808440": vessels.bathtub,
}

# Shares of the objects.
DOUBLED = 0.6
WITH_INNER_PART = 0.5
TEXTURED = 0.3

Assembly = list[tuple[Finish, Part]]


def write_object(folder: Path, synset: str, object_id: str) -> None:
    """Write `models/model_normalized.obj` and `.mtl`, and for some objects `images/texture0.png`.

    The files depend on `synset` and `object_id` alone.
    """
    if synset not in DESIGNS:
        raise UserError(f"the built-in corpus has no class {synset!r}")
    rng = generator("builtin", synset, object_id)
    parts = _as_in_shapenet(rng, list(DESIGNS[synset](rng)))
    palette = paint.palette(rng)
    colours = {finish: palette[finish] for finish, _ in parts}
    textured = parts[0][0] if rng.random() < TEXTURED else None

    (folder / "models").mkdir(parents=True, exist_ok=True)
    if textured:
        (folder / "images").mkdir(exist_ok=True)
        Image.fromarray(paint.texture(rng, colours[textured])).save(folder / "images/texture0.png")
    (folder / "models/model_normalized.mtl").write_bytes(_mtl(colours, textured).encode())
    (folder / "models/model_normalized.obj").write_bytes(_obj(parts, textured).encode())


def _as_in_shapenet(rng: Generator, parts: Assembly) -> Assembly:
    """The same outer shape, with a hidden part, doubled faces and ShapeNet's own normalisation."""
    hosts = [part for _, part in parts if part.convex]
    if hosts and rng.random() < WITH_INNER_PART:
        host = max(hosts, key=lambda part: np.ptp(part.vertices, axis=0).prod())
        shrunk = (host.vertices + host.vertices.mean(axis=0)) / 2
        parts = [*parts, ("dark", Part(shrunk, host.faces))]
    if rng.random() < DOUBLED:
        parts = [
            (finish, Part(part.vertices, np.concatenate([part.faces, part.faces[:, ::-1]])))
            for finish, part in parts
        ]
    # ShapeNet centres the mean vertex and scales the diagonal to 1, so boxes end up off-centre.
    vertices = np.concatenate([part.vertices for _, part in parts])
    centre, diagonal = vertices.mean(axis=0), np.linalg.norm(np.ptp(vertices, axis=0))
    return [(finish, Part((p.vertices - centre) / diagonal, p.faces)) for finish, p in parts]


def _obj(parts: Assembly, textured: Finish | None) -> str:
    vertices = np.concatenate([part.vertices for _, part in parts])
    text = ["mtllib model_normalized.mtl\n", _lines("v %.6f %.6f %.6f", vertices)]
    if textured:
        # A slanted projection, so that no side of a box gets a single row of the texture.
        text.append(_lines("vt %.4f %.4f", vertices @ [[1, 0], [0, 1], [0.6, 0.6]] + 0.5))
    first = 1
    for number, (finish, part) in enumerate(parts):
        text.append(f"g part{number}\nusemtl {finish}\n")
        if finish == textured:
            text.append(_lines("f %d/%d %d/%d %d/%d", (part.faces + first).repeat(2, axis=1)))
        else:
            text.append(_lines("f %d %d %d", part.faces + first))
        first += len(part.vertices)
    return "".join(text)


def _mtl(colours: dict[Finish, np.ndarray], textured: Finish | None) -> str:
    text = []
    for finish, colour in colours.items():
        red, green, blue = linear(colour)
        text.append(f"newmtl {finish}\nKd {red:.6f} {green:.6f} {blue:.6f}\nd 1\nillum 2\n")
        if finish == textured:
            text.append("map_Kd ../images/texture0.png\n")
    return "".join(text)


def _lines(template: str, rows: np.ndarray) -> str:
    return f"{template}\n" * len(rows) % tuple(rows.ravel().tolist())
