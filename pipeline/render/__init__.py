"""Views of a mesh. Here only `blender` imports bpy, and only ever in a child process."""
