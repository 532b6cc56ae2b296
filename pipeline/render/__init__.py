"""Views of a mesh. Only `blender` imports bpy, and only ever in a child process."""
