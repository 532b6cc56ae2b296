"""Meshes, poses, signed distances, mesh extraction and surface scores. No torch, no bpy."""
