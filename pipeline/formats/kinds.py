"""The mesh files that can be read, by suffix."""

GLTF_SUFFIXES = (".glb", ".gltf")
USD_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")

ORIENTED_SUFFIXES = (".fbx", ".blend", *USD_SUFFIXES)
"""Formats in which each file says which way is up."""
SCENE_SUFFIXES = (*GLTF_SUFFIXES, *ORIENTED_SUFFIXES)
"""Those that Blender reads."""
MESH_SUFFIXES = (".obj", ".off", ".ply", ".stl", *SCENE_SUFFIXES)
