"""The outer solid of a mesh: all that cannot be reached from outside."""

import igl
import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from pykdtree.kdtree import KDTree
from trimesh import Trimesh

from pipeline.errors import UserError
from pipeline.geometry.flood import Flood
from pipeline.geometry.neighbours import z_order
from pipeline.geometry.triangles import distinct_faces, lengths, unit

# Both as shares of the mesh's longest side.
GRID_SIDE = 1.2
CLOSED_GAP = 0.022
# In voxels: how far the balls of neighbouring shore voxels fall short of a flat wall.
SCALLOP = 0.1
# In voxels: well above float32's rounding on the grid, and well below any feature.
TOLERANCE = 0.01


class OuterSolid:
    """A mesh with its narrow gaps closed and its hollows filled, whatever its faces' winding.

    A flood from outside stops a few voxels short of the faces. Each voxel on its *shore* is the
    centre of a ball that touches the mesh, and the solid is what the flood and those balls leave.
    Where the solid's surface is the mesh itself, distances are exact and owe nothing to voxels.

    `signed_distance` and `is_clear_of` take the mesh's frame. The rest, which the surface sampler
    shares, is in the grid's frame, so that no tolerance depends on the mesh's units.
    """

    def __init__(self, mesh: Trimesh, resolution: int = 256) -> None:
        if not 16 <= resolution <= 512:
            raise UserError(f"the SDF resolution must be from 16 to 512, not {resolution}")
        vertices, self.faces = distinct_faces(mesh)
        self.bounds = np.array([vertices.min(axis=0), vertices.max(axis=0)])
        self.size = float(np.ptp(self.bounds, axis=0).max())
        self.voxel = self.size * GRID_SIDE / resolution
        # Dilating by n closes gaps of about 2n + 1 voxels.
        dilation = max(1, round((CLOSED_GAP * self.size / self.voxel - 1) / 2))
        self._origin = self.bounds[0] - Flood.margin(dilation) * self.voxel

        self.vertices = self.to_grid(vertices)
        self.flood = Flood(self.vertices[self.faces], dilation)
        #: This far in front of an open face there is flood, however the face lies in the grid.
        self.standoff = float(np.linalg.norm([dilation + 1, 1, 1])) + 0.05

        self._triangles = igl.AABB()
        self._triangles.init(self.vertices, self.faces)
        self._scene = EmbreeScene(robust=True)
        TriangleMesh(self._scene, self.vertices.astype(np.float32), self.faces.astype(np.int32))
        self._shore = self.flood.shore()
        self._shore_tree = KDTree(self._shore)
        self._radii = np.full(len(self._shore), np.nan, np.float32)

    def signed_distance(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) points -> (N,) float32 distances to the solid's surface, negative inside."""
        # Tree searches are quicker when each one follows much the same path as the last.
        order = z_order(points)
        distances = np.empty(len(points), np.float32)
        distances[order] = self.grid_distance(self.to_grid(points[order])) * self.voxel
        return distances

    def is_clear_of(self, points: np.ndarray) -> np.ndarray:
        """A cheap test that is true only of points outside, and of all that are well outside."""
        return self.flood.reaches(self.to_grid(points))

    def to_grid(self, points: np.ndarray) -> np.ndarray:
        return (points - self._origin) / self.voxel

    def from_grid(self, points: np.ndarray) -> np.ndarray:
        return points * self.voxel + self._origin

    def grid_distance(self, points: np.ndarray) -> np.ndarray:
        """The signed distance, in the grid's frame."""
        distance, feet = self.nearest_on_mesh(points)
        dry = np.flatnonzero(~self.flood.reaches(points))

        # A point with a free line to the flood, straight away from the mesh, is outside too.
        away = unit(points[dry] - feet[dry])
        exposed = self.is_in_view(points[dry], feet[dry] + self.standoff * away)
        covered, away = dry[~exposed], away[~exposed]
        feet, depth = feet[covered], distance[covered]

        # Balls only approximate a face. Under one that is open to the flood, the depth is known.
        under_a_face = self.is_in_view(feet - TOLERANCE * away, feet - self.standoff * away)
        balls = self.nearest_ball(points[covered])
        centres = self.centres(balls)
        # A ball reaches no further than the foot. Under a face, that bound mostly settles it.
        gaps = lengths(points[covered] - centres)
        in_ball = lengths(feet - centres) - gaps
        unsure = ~under_a_face | (in_ball >= SCALLOP - depth)
        in_ball[unsure] = self.radii(balls[unsure]) - gaps[unsure]
        exact = (in_ball < SCALLOP - depth) & (under_a_face | (in_ball > -SCALLOP - depth))
        distance[covered] = np.where(exact, -depth, in_ball)
        return distance

    def is_in_view(self, points: np.ndarray, lookouts: np.ndarray) -> np.ndarray:
        """Whether each lookout is flooded, with no face between it and its point."""
        seen = self.flood.reaches(lookouts)
        seen[seen] = self.first_face(lookouts[seen], points[seen]) < 0
        return seen

    def nearest_on_mesh(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (N,) exact distances to the triangles, and the (N, 3) nearest points on them."""
        if len(points) == 0:
            return np.empty(0), np.empty((0, 3))
        squared, _, feet = self._triangles.squared_distance(
            self.vertices, self.faces, np.ascontiguousarray(points, np.float64)
        )
        return np.sqrt(squared), feet

    def first_face(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The first face that each segment meets, or -1."""
        rays = (ends - starts).astype(np.float32)
        return self._scene.run(starts.astype(np.float32), unit(rays), dists=lengths(rays))

    def nearest_ball(self, points: np.ndarray) -> np.ndarray:
        """The index of the shore voxel nearest to each point."""
        return self._shore_tree.query(np.ascontiguousarray(points, np.float32))[1]

    def centres(self, balls: np.ndarray) -> np.ndarray:
        return self._shore[balls]

    def radii(self, balls: np.ndarray) -> np.ndarray:
        """Measured on demand, since most balls are never asked for."""
        new = np.unique(balls[np.isnan(self._radii[balls])])
        self._radii[new] = self.nearest_on_mesh(self._shore[new])[0]
        return self._radii[balls]
