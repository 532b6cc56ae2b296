"""Colours that a material's nodes compute, such as procedural ones, as a texture."""

from typing import Any

import bpy
import numpy as np

from pipeline.formats.scenes.arrays import array_of
from pipeline.formats.scenes.instances import Part

ATLAS = "baked colours"
"""The UV map that `bake` gives a mesh."""
TEXELS = 512
"""Along the model's longest side, which spans about 150 pixels in a view of 256."""
SIDES = (32, 1024)
_MOST_UV_MAPS = 8


def bake(part: Part, slots: list[int], model_size: float) -> np.ndarray:
    """uint8 (S, S, 4): what the materials in `slots` emit on the part's first instance."""
    mesh = part.mesh
    own_slots = array_of(mesh.polygons, "material_index", 1, np.int32)[:, 0]
    own_slots = own_slots.clip(0, len(part.materials) - 1)
    chosen = np.isin(own_slots, slots)
    stretch = abs(np.linalg.det(part.matrices[0])) ** (1 / 3)
    length = stretch * np.sqrt(array_of(mesh.polygons, "area", 1)[chosen].sum())
    side = int(np.clip(TEXELS * length / model_size, *SIDES))
    atlas = bpy.data.images.new("atlas", side, side)

    mesh.materials.clear()
    for slot in slots:
        mesh.materials.append(part.materials[slot])
        nodes = part.materials[slot].node_tree.nodes
        nodes.active = target = nodes.new("ShaderNodeTexImage")  # Blender bakes into this.
        target.image, target.select = atlas, True
    mesh.polygons.foreach_set("material_index", np.searchsorted(slots, own_slots) * chosen)

    scene = _scene_of(part)
    _unwrap(mesh, chosen, margin=2 / side)
    bpy.ops.object.bake(type="EMIT", uv_layer=ATLAS, margin=8)
    bpy.data.batch_remove([*scene.objects])

    pixels = np.empty((side, side, 4), dtype=np.float32)
    atlas.pixels.foreach_get(pixels.ravel())
    return (255 * pixels[::-1]).round().astype(np.uint8)


def _scene_of(part: Part) -> Any:
    """A current scene with that part alone, selected."""
    scene = bpy.context.window.scene = bpy.data.scenes.new("baking")
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.threads_mode, scene.render.threads = "FIXED", 1
    shown = bpy.data.objects.new("part", part.mesh)
    shown.matrix_world = part.matrices[0].T.tolist()  # Blender reads nested lists as columns.
    scene.collection.objects.link(shown)
    shown.select_set(True)
    bpy.context.view_layer.objects.active = shown
    return scene


def _unwrap(mesh: Any, chosen: np.ndarray, margin: float) -> None:
    """Give each chosen polygon a place of its own in the map ATLAS, and the others none."""
    if len(mesh.uv_layers) == _MOST_UV_MAPS:
        mesh.uv_layers.remove(mesh.uv_layers[-1])
    mesh.uv_layers.active = layer = mesh.uv_layers.new(name=ATLAS)
    layer.uv.foreach_set("vector", np.zeros(2 * len(mesh.loops), dtype=np.float32))
    for elements in (mesh.vertices, mesh.edges, mesh.polygons):
        for flag in ("hide", "select"):
            elements.foreach_set(flag, np.zeros(len(elements), dtype=bool))
    mesh.polygons.foreach_set("select", chosen)
    bpy.context.scene.tool_settings.mesh_select_mode = (False, False, True)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.uv.smart_project(island_margin=margin, correct_aspect=False)
    bpy.ops.object.mode_set(mode="OBJECT")
