"""USD files into Blender, with a look at them first through the USD library that it carries."""

import functools
import tempfile
from pathlib import Path
from typing import Any

import bpy

from pipeline.errors import MeshError
from pipeline.formats.finding import name_parts

_GAPS = ("InvalidAssetPath", "InvalidSublayerPath", "UnresolvedPrimPath")
"""The errors after which Blender would leave a part out, without a word."""


def import_usd(path: Path, appearance: bool) -> None:
    bpy.utils.expose_bundled_modules()
    from pxr import Usd, UsdUtils

    stage = Usd.Stage.Open(str(path))  # While it is open, Blender is given its layers.
    if any(str(error.errorType).endswith(_GAPS) for error in stage.GetCompositionErrors()):
        raise MeshError("a layer or prim that it refers to is missing")
    meshes = [p for p in stage.Traverse(Usd.TraverseInstanceProxies()) if p.GetTypeName() == "Mesh"]
    with tempfile.TemporaryDirectory() as folder:
        for layer in stage.GetUsedLayers() if appearance else ():
            UsdUtils.ModifyAssetPaths(layer, functools.partial(_present, folder, layer))
        bpy.ops.wm.usd_import(
            filepath=str(path),
            import_materials=appearance,
            import_subdivision=all(map(_means_its_scheme, meshes)),
            import_volumes=False,
            create_world_material=False,
            validate_meshes=True,
            property_import_mode="NONE",
        )
    bpy.context.scene.frame_current = bpy.context.scene.frame_start


def _means_its_scheme(mesh: Any) -> bool:
    """USD subdivides by default, but a mesh that is silent or has normals is meant as polygons."""
    scheme, *normals = map(mesh.GetAttribute, ("subdivisionScheme", "normals", "primvars:normals"))
    has_normals = any(given and given.HasAuthoredValue() for given in normals)
    return scheme.Get() == "none" or (scheme.HasAuthoredValue() and not has_normals)


def _present(folder: str, layer: Any, asset: str) -> str:
    """Blender forgets the name of a picture that is not there, so an empty file stands in."""
    from pxr import Ar

    is_pattern = "<" in asset
    if not asset or is_pattern or Ar.GetResolver().Resolve(layer.ComputeAbsolutePath(asset)):
        return asset
    ending = [part[-60:] for part in name_parts(asset)[-3:] if part != ".."]
    stand_in = Path(tempfile.mkdtemp(dir=folder), *ending)
    stand_in.parent.mkdir(parents=True, exist_ok=True)
    stand_in.touch()
    return str(stand_in)
