"""What a render of Blender's current scene would show."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from pipeline.formats import limits
from pipeline.formats.scenes.arrays import positions


@dataclass
class Part:
    """A mesh after its modifiers, skin and morphs, with the matrix (4, 4) of each instance."""

    mesh: Any
    materials: list[Any]
    matrices: list[np.ndarray] = field(default_factory=list)


def shown_parts() -> list[Part]:
    parts: dict[tuple[Any, ...], Part] = {}

    def collect(graph: Any) -> None:
        faces = 0
        for instance in graph.object_instances:
            shown = instance.object
            # Curves, text and metaballs come a second time, as meshes.
            if shown.type != "MESH" or not instance.show_self or not _is_seen(instance):
                continue
            if count := len(shown.data.loops) - 2 * len(shown.data.polygons):
                limits.check_face_count(faces := faces + count)
                materials = [
                    slot.material and slot.material.original for slot in shown.material_slots
                ]
                key = (shown.data.as_pointer(), *materials)
                if key not in parts:
                    parts[key] = Part(bpy.data.meshes.new_from_object(shown), materials or [None])
                parts[key].matrices.append(np.array(instance.matrix_world, dtype=np.float64))
        limits.check_face_count(faces)

    _as_rendered(collect)
    # Blender's own order depends on addresses, and so differs from one reading to the next.
    for part in parts.values():
        part.matrices.sort(key=np.ndarray.tobytes)
    return sorted(parts.values(), key=_content)


def _content(part: Part) -> tuple[Any, ...]:
    return zlib.crc32(positions(part.mesh)), np.array(part.matrices).tobytes(), part.mesh.name


def _is_seen(instance: Any) -> bool:
    owners = filter(None, (instance.object, instance.parent))
    return all(o.visible_camera and not (o.is_holdout or o.is_shadow_catcher) for o in owners)


def _as_rendered(visit: Callable[[Any], None]) -> None:
    """Call `visit` with the scene's dependency graph as a renderer gets it.

    Only a render engine is given that. The viewport's has other objects, modifiers and detail.
    """
    errors: list[Exception] = []

    class Visitor(bpy.types.RenderEngine):
        bl_idname = bl_label = "VISITOR"

        def render(self, graph: Any) -> None:
            try:
                visit(graph)
            except Exception as error:  # Blender would only print it.
                errors.append(error)

    scene, render = bpy.context.scene, bpy.context.scene.render
    # These could write files, run scripts or render other scenes.
    render.use_compositing = render.use_sequencer = render.use_freestyle = False
    render.use_multiview = render.use_border = False
    render.resolution_x, render.resolution_y, render.resolution_percentage = 4, 4, 100
    if not scene.camera:
        scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
        scene.collection.objects.link(scene.camera)
    bpy.utils.register_class(Visitor)
    try:
        render.engine = Visitor.bl_idname
        bpy.ops.render.render(layer=bpy.context.view_layer.name)
    finally:
        bpy.utils.unregister_class(Visitor)
    if errors:
        raise errors[0]
