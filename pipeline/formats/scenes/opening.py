"""A file as Blender's current scene. Nothing in the file is run."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np

from pipeline.errors import MeshError
from pipeline.formats import limits
from pipeline.formats.finding import name_parts
from pipeline.formats.kinds import GLTF_SUFFIXES, USD_SUFFIXES
from pipeline.formats.scenes.gltf import write_still_copy
from pipeline.formats.scenes.usd import import_usd

logging.getLogger("glTFImporter").propagate = False  # It reports every mesh.


def open_scene(path: Path, appearance: bool) -> np.ndarray:
    """Returns the point (3,) of the file, with y up, that lies at Blender's origin."""
    path.open("rb").close()  # Blender would report a fault of the disk as it reports damage.
    kind, read = _KINDS[path.suffix.lower()]
    clear_scene()
    try:
        origin = read(path, appearance)
    except RuntimeError as error:  # An operator gives its errors as text.
        if "MemoryError" in str(error):
            raise MemoryError from error
        if "newer version" in str(error) or "Big Endian" in str(error):
            raise MeshError("saved by a Blender whose files this one cannot read") from error
        raise limits.damaged(kind) from error
    return np.zeros(3) if origin is None else origin


def clear_scene() -> None:
    """Preferences stay, and with them the choice of GPU."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True, load_ui=False)


def _import_gltf(path: Path, appearance: bool) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "still.gltf")
        origin = write_still_copy(path, copy, appearance)
        bpy.ops.import_scene.gltf(
            filepath=str(copy),
            import_pack_images=False,
            import_shading="SMOOTH",  # the quickest; only faces are read
            import_select_created_objects=False,
            disable_bone_shape=True,
        )
    return origin


def _import_fbx(path: Path, appearance: bool) -> None:
    bpy.ops.wm.fbx_import(
        filepath=str(path), use_anim=False, use_custom_normals=False, use_custom_props=False
    )


@bpy.app.handlers.persistent
def _mute_python_drivers(*_: object) -> None:
    """Blender would refuse to run them, and then use 0. Muted, they leave the saved values."""
    for block in bpy.data.user_map():
        for owner in (block, getattr(block, "node_tree", None)):
            for curve in getattr(getattr(owner, "animation_data", None), "drivers", ()):
                if curve.driver.type == "SCRIPTED" and not curve.driver.is_simple_expression:
                    curve.mute = True


# This is the one hook between the reading of a file and its first evaluation.
bpy.app.handlers.version_update.append(_mute_python_drivers)


def _open_blend(path: Path, appearance: bool) -> None:
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    for block in (*bpy.data.objects, *bpy.data.collections, *bpy.data.meshes):
        if block.is_missing:
            raise MeshError(
                f"it links to {name_parts(block.library.filepath)[-1]}, which is missing"
            )


_KINDS: dict[str, tuple[str, Callable[[Path, bool], np.ndarray | None]]] = {
    **dict.fromkeys(GLTF_SUFFIXES, ("glTF", _import_gltf)),
    **dict.fromkeys(USD_SUFFIXES, ("USD", import_usd)),
    ".fbx": ("FBX", _import_fbx),
    ".blend": ("Blender", _open_blend),
}
