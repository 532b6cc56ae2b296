"""A file as Blender's current scene. Nothing in the file is run."""

import functools
import logging
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from pipeline.errors import MeshError
from pipeline.formats import limits
from pipeline.formats.finding import name_parts
from pipeline.formats.kinds import GLTF_SUFFIXES, USD_SUFFIXES
from pipeline.formats.scenes.gltf import write_still_copy

logging.getLogger("glTFImporter").propagate = False  # It reports every mesh.


def open_scene(path: Path, appearance: bool) -> np.ndarray:
    """Returns the point (3,) of the file, with y up, that lies at Blender's origin."""
    path.open("rb").close()  # Blender would report a fault of the disk as it reports damage.
    suffix = path.suffix.lower()
    kind = "glTF" if suffix in GLTF_SUFFIXES else "USD" if suffix in USD_SUFFIXES else suffix[1:]
    clear_scene()
    try:
        if kind == "glTF":
            return _import_gltf(path, appearance)
        {"USD": _import_usd, "fbx": _import_fbx, "blend": _open_blend}[kind](path, appearance)
    except RuntimeError as error:  # An operator gives its errors as text.
        if "MemoryError" in str(error):
            raise MemoryError from error
        if "newer version" in str(error) or "Big Endian" in str(error):
            raise MeshError("saved by a Blender whose files this one cannot read") from error
        raise limits.damaged(kind.replace("fbx", "FBX").replace("blend", "Blender")) from error
    return np.zeros(3)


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


def _import_usd(path: Path, appearance: bool) -> None:
    bpy.utils.expose_bundled_modules()
    from pxr import Ar, Usd, UsdUtils

    def present(layer: Any, asset: str) -> str:
        """Blender forgets the name of a picture that is not there, so an empty file stands in."""
        if not asset or "<" in asset or Ar.GetResolver().Resolve(layer.ComputeAbsolutePath(asset)):
            return asset
        stand_in = Path(folder, *[part[-60:].replace("..", "_") for part in name_parts(asset)[-3:]])
        stand_in.parent.mkdir(parents=True, exist_ok=True)
        stand_in.touch()
        return str(stand_in)

    stage = Usd.Stage.Open(str(path))  # While it is open, Blender is given its layers.
    if stage.GetCompositionErrors():  # Blender would leave that part out, without a word.
        raise MeshError("a layer or prim that it refers to is missing")
    with tempfile.TemporaryDirectory() as folder:
        for layer in stage.GetUsedLayers() if appearance else ():
            UsdUtils.ModifyAssetPaths(layer, functools.partial(present, layer))
        bpy.ops.wm.usd_import(
            filepath=str(path),
            import_materials=appearance,
            import_volumes=False,
            create_world_material=False,
            validate_meshes=True,
            property_import_mode="NONE",
        )
    bpy.context.scene.frame_current = bpy.context.scene.frame_start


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
