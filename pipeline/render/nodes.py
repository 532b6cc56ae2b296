"""Blender's node trees, written as nested calls. This is handed Blender's objects, and no bpy."""

from typing import Any


def add_node(tree: Any, kind: str, *inputs: Any, **settings: Any) -> Any:
    """The outputs of a new node, whose leading inputs are set to values or linked to outputs."""
    made = tree.nodes.new(kind)
    for name, value in settings.items():
        setattr(made, name, value)
    for socket, value in zip(made.inputs, inputs, strict=False):
        if isinstance(value, float | tuple | str | bool):
            socket.default_value = value
        else:
            tree.links.new(value, socket)
    return made.outputs
