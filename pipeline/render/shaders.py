"""The node tree of a glossy surface. It is handed Blender's objects, and so needs no bpy itself."""

from typing import Any

from pipeline.formats.model import Material
from pipeline.render.lighting import Finish
from pipeline.render.nodes import add_node

COLOUR_ATTRIBUTE = "colour"


def build_shader(tree: Any, material: Material, image: Any | None, finish: Finish) -> None:
    """Fill `tree` with a matte layer under a glossy one, mixed by Schlick's Fresnel term.

    The colour is the mesh's colour attribute, or the material's `image`, or their product. This
    looks like Blender's Principled shader with the same specular and roughness, and is quicker.
    """

    def node(kind: str, *inputs: Any, **settings: Any) -> Any:
        return add_node(tree, f"ShaderNode{kind}", *inputs, **settings)

    tree.nodes.clear()
    colour = node("Attribute", attribute_name=COLOUR_ATTRIBUTE)["Color"]
    if image is not None:
        lookup = {"extension": material.extension, "interpolation": material.interpolation}
        texel = node("TexImage", image=image, **lookup)["Color"]
        colour = (
            node("VectorMath", texel, colour, operation="MULTIPLY")[0] if material.tints else texel
        )
    matte = node("BsdfDiffuse", colour)[0]
    gloss = node("BsdfAnisotropic", (1, 1, 1, 1), finish.roughness, distribution="GGX")[0]

    # Blender's Fresnel node would turn a face that is seen from behind into a mirror.
    grazing = node("Math", node("LayerWeight")["Facing"], 5.0, operation="POWER")[0]
    head_on = 0.08 * finish.specular
    reflectance = node("Math", grazing, 1 - head_on, head_on, operation="MULTIPLY_ADD")[0]
    node("OutputMaterial", node("MixShader", reflectance, matte, gloss)[0])
