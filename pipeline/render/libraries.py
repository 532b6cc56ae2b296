from pipeline.blender import require_blender as require_blender
