"""From a few paths a pixel to a clean view, in Blender's compositor.

Cycles samples each pixel's own square. The result is denoised, and only then softened to the width
of Blender's usual pixel filter. So each path serves its neighbours too, and fewer are needed.
"""

import functools
from typing import Any

from pipeline.render.nodes import add_node

# Radii in pixels, each three standard deviations of a Gaussian.
SOFTENING = 1.33
SURROUND = 3.0


def use_film(scene: Any, is_used: bool) -> None:
    """Without the film, a view is what Cycles' paths and its own pixel filter give."""
    scene.render.use_compositing = scene.view_layers[0].cycles.denoising_store_passes = is_used
    scene.cycles.pixel_filter_type = "BOX" if is_used else "BLACKMAN_HARRIS"
    # The first is blue noise, which is easier to remove. The second is a tenth faster.
    scene.cycles.sampling_pattern = "AUTOMATIC" if is_used else "TABULATED_SOBOL"


def build_film(scene: Any) -> None:
    """Fill the scene's empty compositor tree."""
    use_film(scene, True)
    # On a GPU the compositor needs OpenGL, which clusters often lack.
    scene.render.compositor_device = scene.render.compositor_denoise_device = "CPU"
    tree = scene.compositing_node_group
    node = functools.partial(add_node, tree)

    def blurred(layer: Any, radius: float) -> Any:
        return node("CompositorNodeBlur", layer, (radius, radius))[0]

    def pixelwise(operation: str, *layers: Any) -> Any:
        return node("ShaderNodeVectorMath", *layers, operation=operation)[0]

    # The denoiser would smear a black background into the outline. So each pass is laid over its
    # own values from nearby on the object, and the object is cut out again afterwards.
    passes = node("CompositorNodeRLayers")
    alpha = passes["Alpha"]
    weight = pixelwise("DIVIDE", pixelwise("SUBTRACT", (1, 1, 1), alpha), blurred(alpha, SURROUND))
    noisy, albedo, normal = (
        pixelwise("MULTIPLY_ADD", blurred(passes[name], SURROUND), weight, passes[name])
        for name in ("Image", "Denoising Albedo", "Denoising Normal")
    )
    # The guides come from the same few paths. At full strength, their ragged edges would be kept.
    albedo, normal = blurred(albedo, SOFTENING), blurred(normal, SOFTENING)
    normal = pixelwise("MULTIPLY", normal, (0.5, 0.5, 0.5))
    is_hdr, prefilter, quality = True, "Fast", "Balanced"
    clean = node("CompositorNodeDenoise", noisy, albedo, normal, is_hdr, prefilter, quality)[0]
    cut_out = node("CompositorNodeSetAlpha", clean, alpha)[0]
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    node("NodeGroupOutput", blurred(cut_out, SOFTENING))
