"""RGB views from Cycles. Import this only in a `Worker`'s child."""

import functools
import logging
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from pipeline.errors import UserError
from pipeline.geometry.camera import CAMERA_DISTANCE, LENS_MM, SENSOR_MM, screen_box
from pipeline.geometry.model import Model
from pipeline.render.libraries import require_blender
from pipeline.render.surface import Surface, prepare_surface

try:
    import bpy
except ImportError:
    require_blender()
    raise

log = logging.getLogger(__name__)


def render_rgb(
    model: Model,
    poses: np.ndarray,
    rng: np.random.Generator,
    *,
    size: int,
    samples: int = 16,
    denoise: bool = True,
    device: str = "auto",
    threads: int = 1,
) -> np.ndarray:
    scene = _scene()
    scene.cycles.device = _choose_device(device)
    scene.cycles.samples = samples
    scene.cycles.use_denoising = denoise
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.render.threads = threads
    surface = prepare_surface(model)
    images = np.zeros((len(poses), size, size, 4), dtype=np.uint8)
    vertices = np.asarray(model.mesh.vertices)
    try:
        _add_object(scene, surface, rng.uniform(0.6, 0.9), rng.uniform(0.1, 0.25))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "view.png"
            scene.render.filepath = str(path)
            for image, pose in zip(images, poses, strict=True):
                _place(scene, pose, rng)
                rows, columns = screen_box(vertices, pose, size, 1)
                r = scene.render
                r.border_min_x, r.border_max_x = (
                    (columns.start + 0.25) / size,
                    (columns.stop + 0.25) / size,
                )
                r.border_min_y, r.border_max_y = (
                    (size - rows.stop + 0.25) / size,
                    (size - rows.start + 0.25) / size,
                )
                bpy.ops.render.render(write_still=True)
                with Image.open(path) as file:
                    image[rows, columns] = np.asarray(file)
    finally:
        bpy.data.batch_remove(
            [
                *bpy.data.meshes,
                *bpy.data.materials,
                *(i for i in bpy.data.images if i.type != "RENDER_RESULT"),
            ]
        )
    return images


@functools.cache
def _choose_device(device: str) -> str:
    if device not in ("auto", "cpu", "cuda"):
        raise UserError(f"Unknown render device {device!r}: use auto, cpu or cuda.")
    if device == "cpu":
        return "CPU"
    preferences = bpy.context.preferences.addons["cycles"].preferences
    gpus = [found for found in preferences.get_devices_for_type("CUDA") if found.type == "CUDA"]
    if not gpus:
        if device == "cuda":
            raise UserError("Rendering on cuda was asked for, but Blender finds no CUDA GPU.")
        log.info("Rendering on the CPU: Blender finds no CUDA GPU.")
        return "CPU"
    preferences.compute_device_type = "CUDA"
    for found in preferences.devices:
        found.use = found.id == gpus[0].id
    log.info("Rendering on %s.", gpus[0].name)
    return "GPU"


@functools.cache
def _scene() -> Any:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    render, cycles = scene.render, scene.cycles
    render.engine = "CYCLES"
    render.film_transparent = render.use_persistent_data = True
    render.use_border = render.use_crop_to_border = True
    render.use_compositing = render.use_sequencer = False
    render.threads_mode = "FIXED"
    render.dither_intensity = 0
    render.image_settings.color_mode = "RGBA"
    render.image_settings.compression = 0
    scene.view_settings.view_transform = "Standard"
    cycles.max_bounces = 2
    cycles.use_light_tree = cycles.use_adaptive_sampling = False
    cycles.caustics_reflective = cycles.caustics_refractive = False
    cycles.denoising_prefilter = "NONE"
    cycles.denoising_quality = "BALANCED"
    scene.world = bpy.data.worlds.new("ambient")
    scene.world.color = (0.35,) * 3
    scene.world.cycles.sampling_method = "NONE"
    lens = bpy.data.cameras.new("camera")
    lens.lens, lens.sensor_width = LENS_MM, SENSOR_MM
    scene.camera = bpy.data.objects.new("camera", lens)
    scene.collection.objects.link(scene.camera)
    scene.collection.objects.link(
        bpy.data.objects.new("light", bpy.data.lights.new("light", "POINT"))
    )
    return scene


def _place(scene: Any, pose: np.ndarray, rng: np.random.Generator) -> None:
    camera = np.eye(4)
    camera[:3, :3], camera[:3, 3] = pose.T, CAMERA_DISTANCE * pose[2]
    scene.camera.matrix_world = camera.T.tolist()
    light = scene.objects["light"]
    light.location = rng.uniform((-2, -0.5, 2.5), (2, 2.5, 3.5)) @ pose
    light.data.energy = rng.uniform(200, 400)


def _add_object(scene: Any, surface: Surface, specular: float, roughness: float) -> None:
    count = len(surface.corners)
    mesh = bpy.data.meshes.new("model")
    mesh.vertices.add(3 * count)
    mesh.loops.add(3 * count)
    mesh.polygons.add(count)
    mesh.attributes["position"].data.foreach_set("vector", surface.corners.ravel())
    mesh.loops.foreach_set("vertex_index", np.arange(3 * count, dtype=np.int32))
    mesh.polygons.foreach_set("loop_start", np.arange(0, 3 * count, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    mesh.attributes.new("custom_normal", "FLOAT_VECTOR", "POINT").data.foreach_set(
        "vector", surface.normals.ravel()
    )
    mesh.attributes.new("colour", "FLOAT_VECTOR", "POINT").data.foreach_set(
        "vector", surface.colours.ravel()
    )
    mesh.attributes.new("material_index", "INT", "FACE").data.foreach_set(
        "value", surface.face_textures
    )
    mesh.uv_layers.new().uv.foreach_set("vector", surface.uv.ravel())
    for texture in [None, *surface.textures]:
        material = bpy.data.materials.new("material")
        material.use_nodes = True
        nodes, links = material.node_tree.nodes, material.node_tree.links
        shader = nodes["Principled BSDF"]
        shader.inputs["Specular IOR Level"].default_value = specular
        shader.inputs["Roughness"].default_value = roughness
        if texture is None:
            source = nodes.new("ShaderNodeAttribute")
            source.attribute_name = "colour"
        else:
            source = nodes.new("ShaderNodeTexImage")
            source.image = bpy.data.images.new("texture", texture.shape[1], texture.shape[0])
            source.image.pixels.foreach_set((texture[::-1] / np.float32(255)).ravel())
        links.new(source.outputs["Color"], shader.inputs["Base Color"])
        mesh.materials.append(material)
    scene.collection.objects.link(bpy.data.objects.new("model", mesh))
