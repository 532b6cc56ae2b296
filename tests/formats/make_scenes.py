"""Run as a script, this has Blender write the files of test_scenes.py into the current folder."""

import os
from pathlib import Path

import bpy
import numpy as np
from PIL import Image


def here(name):
    return str(Path(name).absolute())


def save(name, **options):
    bpy.ops.wm.save_as_mainfile(filepath=here(name), **options)


def clear():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def cube(material=None, **options):
    bpy.ops.mesh.primitive_cube_add(size=1, **options)
    if material:
        bpy.context.object.data.materials.append(material)
    return bpy.context.object


def wall(material):
    """A unit square that faces the front, in a scene of its own."""
    bpy.ops.mesh.primitive_plane_add(size=1, rotation=(np.pi / 2, 0, 0))
    bpy.context.object.data.materials.append(material)
    return bpy.context.object


def node(tree, kind, *inputs, **settings):
    made = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in settings.items():
        setattr(made, name, value)
    for socket, value in zip(made.inputs, inputs, strict=False):
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, socket)
        elif value is not None:
            socket.default_value = value
    return made.outputs[0]


def shaded(surface):
    material = bpy.data.materials.new("material")
    tree = material.node_tree
    tree.nodes.remove(tree.nodes["Principled BSDF"])
    tree.links.new(surface(tree), tree.get_output_node("ALL").inputs["Surface"])
    return material


def principled(colour):
    return shaded(
        lambda tree: node(tree, "BsdfPrincipled", colour(tree) if callable(colour) else colour)
    )


def picture(tree):
    return node(tree, "TexImage", image=bpy.data.images.load(here("maps/tiles.png")))


def rigged_scene():
    """Boxes of area 6 (a textured one), 3 x 1.5 (an array), 2 x 6 (instances), 10 and 14."""
    cube(principled(picture), location=(0, 0, 3))
    row = cube(principled((0.8, 0.2, 0.05, 1)), location=(-2, 0, 0), scale=(0.5, 0.5, 0.5))
    array = row.modifiers.new("row", "ARRAY")
    array.count, array.relative_offset_displace = 3, (0, 0, 2)

    shared = cube(principled((0.05, 0.3, 0.8, 1)))
    collection = bpy.data.collections.new("shared")
    collection.objects.link(shared)
    bpy.context.scene.collection.objects.unlink(shared)
    for z in (0, 1.5):
        bpy.ops.object.collection_instance_add(collection="shared", location=(2, 0, z))

    bpy.ops.object.armature_add()
    rig, limb = bpy.context.object, cube(principled((0.1, 0.7, 0.1, 1)))
    top = [vertex.index for vertex in limb.data.vertices if vertex.co.z > 0]
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Base").tail = (0, 0, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    limb.vertex_groups.new(name="Bone").add(top, 1, "REPLACE")
    limb.vertex_groups.new(name="Base").add(list(set(range(8)) - set(top)), 1, "REPLACE")
    limb.parent = limb.modifiers.new("skin", "ARMATURE").object = rig
    rig.pose.bones["Bone"].location = (0, 1, 0)  # along the bone, which points up

    morphed = cube(location=(0, 1, -2))
    morphed.shape_key_add()
    key = morphed.shape_key_add()
    for point in key.data:
        point.co.x *= 5
    key.value = 0.5


def export_all():
    rigged_scene()
    save("scene.blend", compress=True)
    gltf = {"export_apply": True, "export_rest_position_armature": False}
    bpy.ops.export_scene.gltf(filepath=here("scene.glb"), **gltf)
    bpy.ops.export_scene.gltf(filepath=here("scene.gltf"), export_format="GLTF_SEPARATE", **gltf)
    bpy.ops.export_scene.fbx(filepath=here("scene.fbx"), path_mode="RELATIVE")
    bpy.ops.export_scene.fbx(
        filepath=here("packed.fbx"),
        path_mode="COPY",
        embed_textures=True,
        axis_up="Z",
        axis_forward="Y",
    )
    bpy.context.scene.frame_end = 1
    usd = {"export_animation": True}  # Or the weights of morphs are not written.
    for name in ("scene.usda", "scene.usdc", "scene.usdz"):
        bpy.ops.wm.usd_export(filepath=here(name), use_instancing=True, **usd)
    bpy.ops.wm.usd_export(filepath=here("y-up.usd"), convert_orientation=True, **usd)


def subdivided():
    cube().modifiers.new("smooth", "SUBSURF")
    cube(location=(2, 0, 0))
    save("subdivided.blend")
    bpy.ops.wm.usd_export(filepath=here("subdivided.usdc"))


def as_rendered():
    """Its render has area 6 + 2 x 6 + 1 + 4 x 6."""
    cube().hide_viewport = True
    cube(location=(9, 9, 9)).hide_render = True
    cube(location=(9, 9, 9)).is_shadow_catcher = True
    excluded, extra = bpy.data.collections.new("excluded"), cube(location=(9, 9, 9))
    bpy.context.scene.collection.children.link(excluded)
    bpy.context.scene.collection.objects.unlink(extra)
    excluded.objects.link(extra)
    excluded.hide_render = True
    doubled = cube(location=(2, 0, 0))
    doubled.modifiers.new("render", "ARRAY").show_viewport = False
    doubled.modifiers.new("viewport", "SUBSURF").show_render = False

    curve = bpy.data.curves.new("ribbon", "CURVE")
    curve.splines.new("POLY").points.add(1)
    curve.splines[0].points[1].co, curve.extrude = (0, 1, 0, 1), 0.5
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("ribbon", curve))

    bpy.ops.mesh.primitive_plane_add(location=(0, 0, 2))
    tree = bpy.data.node_groups.new("scatter", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = (
        "NodeGroupInput",
        "GeometryNodeMeshCube",
        "GeometryNodeInstanceOnPoints",
        "NodeGroupOutput",
    )
    given, box, scatter, result = map(tree.nodes.new, kinds)
    tree.links.new(given.outputs[0], scatter.inputs["Points"])
    tree.links.new(box.outputs[0], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], result.inputs[0])
    bpy.context.object.modifiers.new("scatter", "NODES").node_group = tree
    bpy.data.scenes.new("Another").collection.objects.link(extra)
    save("rendered.blend")


def scripted():
    """Each of its scripts would leave a file whose name starts with `ran`."""
    bpy.context.preferences.filepaths.use_scripts_auto_execute = True
    script = f"open({here('ran')!r}, 'w')"
    text = bpy.data.texts.new("start.py")
    text.write(script)
    text.use_module = True
    cube().driver_add("scale", 0).driver.expression = f"{script} and 5"
    scene = bpy.context.scene
    scene.render.use_freestyle, styles = True, scene.view_layers[0].freestyle_settings
    styles.mode, styles.modules.new().script = "SCRIPT", text
    tree = scene.compositing_node_group = bpy.data.node_groups.new("writes", "CompositorNodeTree")
    output = tree.nodes.new("CompositorNodeOutputFile")
    output.directory, output.file_name = here("."), "ran"
    output.file_output_items.new("RGBA", "image")
    tree.links.new(tree.nodes.new("CompositorNodeRLayers").outputs[0], output.inputs[0])
    bpy.context.view_layer.update()
    save("scripted.blend")
    Path("ran").unlink()  # The driver has run here, and has stretched the cube.
    bpy.context.preferences.filepaths.use_scripts_auto_execute = False


def linking():
    with bpy.data.libraries.load(here("scripted.blend"), link=True, relative=True) as (_, wanted):
        wanted.objects = ["Cube"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    save("linking.blend")


def grouped(tree):
    group = bpy.data.node_groups.new("group", "ShaderNodeTree")
    group.interface.new_socket("Color", in_out="INPUT", socket_type="NodeSocketColor")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    diffuse = node(group, "BsdfDiffuse", group.nodes.new("NodeGroupInput").outputs[0])
    group.links.new(diffuse, group.nodes.new("NodeGroupOutput").inputs[0])
    return node(tree, "Group", picture(tree), node_tree=group)


RED, BLUE = (0.8, 0.02, 0.02, 1), (0.02, 0.02, 0.8, 1)
SURFACES = {
    "metal": lambda t: node(t, "BsdfPrincipled", RED, 1.0),
    "glass": lambda t: node(t, "BsdfGlass", RED),
    "coated": lambda t: node(
        t, "MixShader", 0.5, node(t, "BsdfAnisotropic"), node(t, "BsdfDiffuse", RED)
    ),
    "glowing": lambda t: node(
        t, "AddShader", node(t, "Emission", BLUE), node(t, "BsdfDiffuse", RED)
    ),
    "grouped": grouped,
    "computed": lambda t: node(
        t, "BsdfDiffuse", node(t, "Invert", 1.0, node(t, "Invert", 1.0, picture(t)))
    ),
    "procedural": lambda t: node(
        t,
        "MixShader",
        node(t, "Math", node(t, "TexGradient"), 0.5, operation="GREATER_THAN"),
        node(t, "BsdfDiffuse", RED),
        node(t, "BsdfPrincipled", BLUE, 1.0),
    ),
}


def materials():
    for name, surface in SURFACES.items():
        clear()
        wall(shaded(surface))
        save(f"{name}.blend")

    # Four strips, of which the outer ones are red. Two meshes share the material that is baked.
    clear()
    blue = principled(
        lambda tree: node(
            tree,
            "Gamma",
            BLUE,
            node(tree, "Math", node(tree, "TexGradient"), 9.0, operation="LESS_THAN"),
        )
    )
    for side in (-1, 1):
        bpy.ops.mesh.primitive_grid_add(
            x_subdivisions=2, y_subdivisions=1, size=1, rotation=(np.pi / 2, 0, 0)
        )
        strips = bpy.context.object
        strips.location.x, strips.scale.x = side / 4, side / 2
        for material in (principled(RED), blue):
            strips.data.materials.append(material)
        strips.data.polygons[0].material_index = 1
    save("partly.blend")


if __name__ == "__main__":
    Path("maps").mkdir()
    tiles = np.uint8([[[230, 30, 30], [30, 230, 30]], [[30, 30, 230], [230, 230, 30]]])
    Image.fromarray(tiles.repeat(32, 0).repeat(32, 1)).save("maps/tiles.png")
    for make in (export_all, subdivided, as_rendered, scripted, linking, materials):
        clear()
        make()
    os._exit(0)  # Blender may crash as it shuts down.
