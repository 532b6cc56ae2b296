"""RGB views from Cycles. Import this only in a `Worker`'s child.

Blender's world is the normalised frame. The camera and the light move and the mesh does not, so
Cycles keeps its triangles, shaders and textures from one view to the next.
"""

import functools
import logging
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from PIL import Image

from pipeline.errors import TransientError, UserError
from pipeline.formats.model import Material, Model
from pipeline.formats.scenes.opening import clear_scene
from pipeline.geometry.camera import CAMERA_DISTANCE, LENS_MM, SENSOR_MM, screen_box
from pipeline.render import lighting
from pipeline.render.film import build_film, use_film
from pipeline.render.shaders import COLOUR_ATTRIBUTE, build_shader
from pipeline.render.surface import Surface, prepare_surface

log = logging.getLogger(__name__)

FACES_PER_PATH = 0.1
"""Above this many for each of a frame's paths, an instance saves more than its slower rays cost."""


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
    """A normalised model in each of the poses (V, 3, 3), as uint8 (V, size, size, 4).

    Colours are sRGB and alpha is straight. Every face is opaque, so that a pixel shows the same
    surface as the sketches' pixel does. `device` is "auto", "cpu" or "cuda". 0 `threads` means
    every core.
    """
    scene = the_scene()
    scene.cycles.device = choose_device(device)
    scene.cycles.samples = samples
    use_film(scene, denoise)
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.render.threads_mode, scene.render.threads = "FIXED" if threads else "AUTO", threads

    images = np.zeros((len(poses), size, size, 4), dtype=np.uint8)
    try:
        add_object(scene, prepare_surface(model), lighting.sample_finish(rng))
        if len(model.mesh.faces) > FACES_PER_PATH * samples * size**2:
            make_instance(scene)
        with tempfile.TemporaryDirectory() as folder:
            for image, pose in zip(images, poses, strict=True):
                place(scene, pose, lighting.sample_light(rng))
                box = screen_box(model.mesh.vertices.view(np.ndarray), pose, size, margin=1)
                image[box] = render_box(scene, *box, Path(folder) / "view.png")
    finally:
        remove_object(scene)
    images[images[..., 3] == 0] = 0  # Where alpha rounds to 0, colour only compresses badly.
    return images


@functools.cache
def choose_device(device: str) -> str:
    """Cycles' name for the device. Of the visible GPUs, only the first is used."""
    if device not in ("auto", "cpu", "cuda"):
        raise UserError(f"Unknown render device {device!r}: use auto, cpu or cuda.")
    if device == "cpu":
        return "CPU"
    preferences = bpy.context.preferences.addons["cycles"].preferences
    gpus = [found for found in preferences.get_devices_for_type("CUDA") if found.type == "CUDA"]
    if not gpus and device == "cuda":
        raise UserError("Rendering on cuda was asked for, but Blender finds no CUDA GPU.")
    if not gpus:
        log.info("Rendering on the CPU: Blender finds no CUDA GPU.")
        return "CPU"
    preferences.compute_device_type = "CUDA"
    for found in preferences.devices:
        found.use = found.id == gpus[0].id
    log.info("Rendering on %s.", gpus[0].name)
    return "GPU"


@functools.cache
def the_scene() -> Any:
    """The process's one scene, with a camera, a light and the settings that never change."""
    clear_scene()
    bpy.app.handlers.load_pre.append(lambda *_: the_scene.cache_clear())  # Reading a scene file.
    scene = bpy.context.scene
    render, cycles = scene.render, scene.cycles
    render.engine = "CYCLES"
    render.film_transparent = render.use_persistent_data = True
    render.use_border = render.use_crop_to_border = True
    render.dither_intensity = 0
    render.image_settings.color_mode, render.image_settings.compression = "RGBA", 0
    scene.view_settings.view_transform = "Standard"

    cycles.use_light_tree = cycles.use_adaptive_sampling = cycles.use_denoising = False
    scene.compositing_node_group = bpy.data.node_groups.new("film", "CompositorNodeTree")
    build_film(scene)

    scene.world = bpy.data.worlds.new("ambient")
    ambient = scene.world.node_tree.nodes["Background"].inputs["Color"]
    ambient.default_value = (*3 * [lighting.AMBIENT_BRIGHTNESS], 1)
    scene.world.cycles.sampling_method = "NONE"  # Spend every shadow ray on the light.
    camera = bpy.data.cameras.new("camera")
    camera.lens, camera.sensor_width = LENS_MM, SENSOR_MM
    light = bpy.data.lights.new("light", "AREA")
    light.size, light.use_temperature = 1.0, True
    for data in (camera, light):
        scene.collection.objects.link(bpy.data.objects.new(data.name, data))
    scene.camera = scene.objects["camera"]
    return scene


def add_object(scene: Any, surface: Surface, finish: lighting.Finish) -> None:
    corners = np.arange(3 * len(surface.corners), dtype=np.int32)
    mesh = bpy.data.meshes.new("model")
    mesh.vertices.add(len(corners))
    mesh.loops.add(len(corners))
    mesh.polygons.add(len(surface.corners))
    mesh.attributes["position"].data.foreach_set("vector", surface.corners.ravel())
    mesh.loops.foreach_set("vertex_index", corners)
    mesh.polygons.foreach_set("loop_start", corners[::3].copy())
    mesh.update(calc_edges=True)

    for name, values in (("custom_normal", surface.normals), (COLOUR_ATTRIBUTE, surface.colours)):
        attribute = mesh.attributes.new(name, "FLOAT_VECTOR", "POINT")
        attribute.data.foreach_set("vector", values.ravel())
    mesh.uv_layers.new().uv.foreach_set("vector", surface.uv.ravel())
    mesh.polygons.foreach_set("material_index", surface.face_shaders)
    for material in (Material(), *surface.textured):
        mesh.materials.append(_shader(material, finish))
    scene.collection.objects.link(bpy.data.objects.new("model", mesh))


def make_instance(scene: Any) -> None:
    """Give the mesh a second object, of no size, so that Cycles treats it as an instance.

    Otherwise its acceleration structure is built anew whenever the light moves.
    """
    twin = bpy.data.objects.new("twin", scene.objects["model"].data)
    twin.scale = 0, 0, 0
    scene.collection.objects.link(twin)


def remove_object(scene: Any) -> None:
    # Cycles knows what it has cached by address, and the next object may be given the same ones.
    # Unless the cache is dropped, that object is now and then drawn with this one's texture.
    scene.render.use_persistent_data = False
    scene.render.use_persistent_data = True
    textures = [image for image in bpy.data.images if image.type != "RENDER_RESULT"]
    bpy.data.batch_remove([*bpy.data.meshes, *bpy.data.materials, *textures])


def _shader(material: Material, finish: lighting.Finish) -> Any:
    """A shader for one texture, or the one shader that all plain colours share."""
    image = None
    if (texture := material.texture) is not None:
        image = bpy.data.images.new("texture", texture.shape[1], texture.shape[0])
        image.pixels.foreach_set((texture[::-1] / np.float32(255)).ravel())
    shader = bpy.data.materials.new("material")
    build_shader(shader.node_tree, material, image, finish)
    return shader


def place(scene: Any, pose: np.ndarray, light: lighting.Light) -> None:
    """Move the camera and the light to where `pose` has them."""
    camera = np.eye(4)
    camera[:3, :3], camera[:3, 3] = pose.T, CAMERA_DISTANCE * pose[2]
    scene.camera.matrix_world = camera.T.tolist()  # Blender reads nested lists as columns.

    lamp = scene.objects["light"]
    lamp.location = light.position @ pose
    lamp.rotation_euler = lamp.location.to_track_quat("Z", "Y").to_euler()
    lamp.data.type, lamp.data.energy, lamp.data.temperature = light.kind, light.watts, light.kelvin


def render_box(scene: Any, rows: slice, columns: slice, path: Path) -> np.ndarray:
    """Only these pixels, by way of a file: bpy offers no cheaper way to read a render."""
    render, size = scene.render, scene.render.resolution_x
    # Blender counts rows from the bottom, and truncates the fractions back to pixels.
    edges = np.array([columns.start, columns.stop, size - rows.stop, size - rows.start]) + 0.25
    render.border_min_x, render.border_max_x, render.border_min_y, render.border_max_y = (
        edges / size
    )
    render.filepath = str(path)
    try:
        bpy.ops.render.render(write_still=True)
    except RuntimeError as error:  # Every mesh can be rendered, given the memory.
        device, reason = scene.cycles.device, str(error).strip().removeprefix("Error: ")
        raise TransientError(f"Cycles failed on the {device}: {reason[:200]}") from error
    with Image.open(path) as image:
        return np.asarray(image)
