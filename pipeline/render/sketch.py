"""2.5D sketches: depth, normals and silhouette from one ray through each pixel's centre."""

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from trimesh import Trimesh

from pipeline.geometry.camera import CAMERA_DISTANCE, pixel_rays, screen_box
from pipeline.render.normals import smooth_normals


def render_sketches(
    mesh: Trimesh, poses: np.ndarray, size: int, *, smooth: bool = False
) -> dict[str, np.ndarray]:
    """A normalised mesh in each of the poses (V, 3, 3), with every face opaque.

    - `depth`: float32 (V, size, size), along the optical axis; 0 on the background.
    - `normals`: float16 (V, size, size, 3), each face's own unit normal in the viewer frame,
      turned to face the camera; 0 on the background. With `smooth`, they blend across the edges
      at which faces meet at a shallow angle.
    - `silhouette`: bool (V, size, size).
    """
    vertices = np.ascontiguousarray(mesh.vertices, dtype=np.float32)
    scene = EmbreeScene(robust=True)  # Or a ray can slip between two faces that share an edge.
    TriangleMesh(scene, vertices, np.ascontiguousarray(mesh.faces, dtype=np.int32))

    corner_normals = smooth_normals(mesh.triangles) if smooth else None
    rays = pixel_rays(size)
    depth = np.zeros((len(poses), size, size), dtype=np.float32)
    normals = np.zeros((len(poses), size, size, 3), dtype=np.float16)
    for view, pose in enumerate(np.asarray(poses, dtype=np.float32)):
        box = screen_box(vertices, pose, size)
        hit, hit_depth, hit_normals = _cast(scene, pose, rays[box].reshape(-1, 3), corner_normals)
        hit = hit.reshape(rays[box].shape[:2])
        depth[view][box][hit] = hit_depth
        normals[view][box][hit] = hit_normals
    return {"depth": depth, "normals": normals, "silhouette": depth > 0}


def _cast(
    scene: EmbreeScene, pose: np.ndarray, rays: np.ndarray, corner_normals: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which viewer-frame rays (N, 3) hit, and the depths (M,) and normals (M, 3) of those."""
    # Moving the rays into the mesh's frame lets every view share one acceleration structure.
    origins = np.tile(CAMERA_DISTANCE * pose[2], (len(rays), 1))
    found = scene.run(origins, rays @ pose, output=True)
    hit = found["primID"] >= 0

    normals = found["Ng"][hit].astype(np.float64) @ pose.T
    facing = -np.einsum("ij,ij->i", normals, rays[hit])
    if corner_normals is not None:
        u, v = found["u"][hit], found["v"][hit]
        weights = np.stack([1 - u - v, u, v], axis=1)
        blended = np.einsum("ij,ijk->ik", weights, corner_normals[found["primID"][hit]])
        normals = blended @ pose.T
    normals /= np.copysign(np.sqrt(np.einsum("ij,ij->i", normals, normals)), facing)[:, None]
    return hit, found["tfar"][hit], normals
