"""What the name of a file says: whether it is a model, which one, and which way up it lies."""

import re
import unicodedata
from typing import Protocol

from pipeline.corpus.files import as_text
from pipeline.corpus.taxonomy import NAMES
from pipeline.formats.kinds import MESH_SUFFIXES
from pipeline.geometry.conventions import SHAPENET_V1

_UNREAD_SUFFIXES = (
    ".3dm", ".3ds", ".3mf", ".abc", ".c4d", ".dae", ".drc", ".dxf", ".iges", ".igs", ".lwo", ".ma",
    ".max", ".mb", ".skp", ".step", ".stp", ".vrm", ".vtk", ".wrl", ".x3d",
)  # fmt: skip
_MODEL_SUFFIXES = {*MESH_SUFFIXES, *_UNREAD_SUFFIXES}
_PREFERENCE = (
    ("model_normalized.obj",),
    ("model.obj",),
    (".obj", ".off", ".ply", ".stl", ".glb"),
    (".gltf",),
    (".fbx",),
    (".blend",),
)
_GENERIC = re.compile(r"(?i)model(s|_normalized)?|mesh(es)?|scene|source|textured")
_MODELNET = re.compile(r"([^/]+?)(?:\.zip)?/(?:train/|test/)?\1_\d{4}\.off$")
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:\.0+)?")


class _Named(Protocol):
    @property
    def name(self) -> str: ...


def is_mesh(name: str) -> bool:
    return name.lower().endswith(MESH_SUFFIXES)


def looks_like_model(name: str) -> bool:
    return _suffix(name.removesuffix(".gz")) in _MODEL_SUFFIXES


def why_unused(name: str, otherwise: str) -> str:
    return otherwise if is_mesh(name) else "its format cannot be read; export it as glTF or OBJ"


def stem(name: str) -> str:
    return name.rsplit(".", 1)[0]


def preferred[F: _Named](meshes: list[F]) -> list[F]:
    """Of files that may be one model in several formats, those in the format that reads best."""
    if len(meshes) > 1:
        for names in _PREFERENCE:
            if best := [m for m in meshes if m.name in names or _suffix(m.name) in names]:
                return best
    return meshes


def object_name(path: str) -> str:
    """A file's stem, or for the likes of `Teapot/meshes/model.obj` the folder's name."""
    *folders, file = as_text(path).split("/")
    names = [stem(file), *(folder.removesuffix(".zip") for folder in reversed(folders))]
    return next((name for name in names if not _GENERIC.fullmatch(name)), names[0])


def axes_of(path: str) -> str:
    """The axes that a data set's layout gives away: ShapeNetCore.v1's, ModelNet's and GSO's."""
    if path.endswith("/model.obj"):
        parts = path.split("/")
        if parts[-2] == "meshes":
            return "z"
        if len(parts) > 2 and parts[-3].removesuffix(".zip") in NAMES:
            return SHAPENET_V1
    is_modelnet = path.endswith(".off") and ("modelnet" in path.lower() or _MODELNET.search(path))
    return "z" if is_modelnet else "y"


def loosely(name: str) -> str:
    """Less leading zeros, letter case, a full stop, and Unicode's ways to spell one letter."""
    name = unicodedata.normalize("NFKC", name).lower().removesuffix(".")
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(name)) else name


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()
