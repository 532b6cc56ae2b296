"""Points spread evenly over the outer surface of a solid."""

import numpy as np

from pipeline.errors import MeshError
from pipeline.geometry.neighbours import z_order
from pipeline.geometry.solid import TOLERANCE, OuterSolid
from pipeline.geometry.triangles import area_vectors, dot, draw_by_weight, lengths, points_on, unit

Cloud = tuple[np.ndarray, np.ndarray]

PILOT_DRAWS = 8192
MOST_DRAWS_AT_ONCE = 400_000


def sample_outer_surface(
    solid: OuterSolid, count: int, rng: np.random.Generator, *, level: float
) -> Cloud:
    """(count, 3) points and outward unit normals, in the mesh's frame and random order.

    They are uniform by area where the solid's signed distance is `level`. At level 0 they lie on
    the faces that can be seen from outside, and none on what closes a gap.
    """
    surface = _OffsetSurface(solid, level / solid.voxel)
    clouds: list[Cloud] = []
    drawn, draws = 0, PILOT_DRAWS
    while True:
        clouds += surface.draw(draws, rng)
        found, drawn = sum(len(points) for points, _ in clouds), drawn + draws
        if found >= count:
            break
        if found == 0 and drawn > MOST_DRAWS_AT_ONCE:
            raise MeshError("no face of the mesh can be seen from outside")
        draws = min(int(1.03 * (count - found) * drawn / max(found, 1)) + 256, MOST_DRAWS_AT_ONCE)
    chosen = rng.permutation(found)[:count]
    points, normals = (
        np.concatenate(part).take(chosen, axis=0) for part in zip(*clouds, strict=True)
    )
    return solid.from_grid(points), normals


class _OffsetSurface:
    """Both sides of every face, lifted by `lift` voxels, and the arcs that join them at edges."""

    def __init__(self, solid: OuterSolid, lift: float) -> None:
        self.solid, self.lift = solid, lift
        vectors = area_vectors(solid.vertices[solid.faces])
        vertices = solid.vertices.astype(np.float32)
        self.corners = vertices[solid.faces]
        self.side_normals = unit(np.hstack([vectors, -vectors]).reshape(-1, 3)).astype(np.float32)
        self.side_areas = np.repeat(lengths(vectors), 2)
        self.ridges = _Ridges(vertices, solid.faces) if lift > 0 else None

    def draw(self, draws: int, rng: np.random.Generator) -> list[Cloud]:
        """Those of `draws` uniform candidates that are on the outside, in the grid's frame."""
        if self.ridges is None:
            return self._on_faces(draws, rng)
        ridge_area = self.lift * self.ridges.sweeps.sum()
        on_ridges = rng.binomial(draws, ridge_area / (ridge_area + self.side_areas.sum()))
        feet, normals = self.ridges.draw(on_ridges, rng)
        return [*self._on_faces(draws - on_ridges, rng), self._uncovered(feet, normals)]

    def _on_faces(self, draws: int, rng: np.random.Generator) -> list[Cloud]:
        sides = draw_by_weight(self.side_areas, draws, rng)
        faces, normals = sides // 2, self.side_normals.take(sides, axis=0)
        feet = points_on(self.corners, faces, rng)
        lookouts = feet + self.solid.standoff * normals
        flooded = self.solid.flood.reaches(lookouts)
        facing = np.flatnonzero(flooded)
        seen = facing[self._sees(lookouts[facing], feet[facing], faces[facing])]
        nooks = np.flatnonzero(~flooded & self.solid.flood.comes_near(lookouts))
        nooks = nooks[~self._in_plate(feet[nooks], normals[nooks], faces[nooks])]
        nooks = nooks[z_order(feet[nooks])]  # which makes the search for their balls quicker
        return [
            (feet[seen] + self.lift * normals[seen], normals[seen]),
            self._in_nooks(feet[nooks], normals[nooks], faces[nooks], rng),
        ]

    def _in_plate(self, feet: np.ndarray, normals: np.ndarray, faces: np.ndarray) -> np.ndarray:
        """Whether the flood lies behind each foot, and a wall just in front of it."""
        steps = self.solid.standoff * normals
        inner = self.solid.flood.reaches(feet - steps)
        inner[inner] = ~self._sees(feet[inner] + steps[inner], feet[inner], faces[inner])
        return inner

    def _in_nooks(
        self, feet: np.ndarray, normals: np.ndarray, faces: np.ndarray, rng: np.random.Generator
    ) -> Cloud:
        """In a concave edge or a gap the surface is a shore ball's, so points move onto that."""
        balls = self.solid.nearest_ball(feet + self.lift * normals)
        centres = self.solid.centres(balls)
        seen = dot(centres - feet, normals) > self.lift
        seen[seen] = self._sees(centres[seen], feet[seen], faces[seen])
        points, normals = feet[seen] + self.lift * normals[seen], normals[seen]
        if self.lift == 0:
            return points, normals
        centres, radii = centres[seen], np.maximum(self.solid.radii(balls[seen]) - self.lift, 0)
        outward = unit(centres - points)
        # The move shrinks a strip of wall by this factor, and as many points must go.
        shrinkage = dot(outward, normals) * radii / lengths(centres - points)
        kept = rng.random(len(points)) < shrinkage
        return (centres - radii[:, None] * outward)[kept], outward[kept]

    def _uncovered(self, feet: np.ndarray, normals: np.ndarray) -> Cloud:
        """Those points of ridges that the flood sees, and that no other face comes nearer to."""
        points = feet + self.lift * normals
        seen = self.solid.is_in_view(points, feet + self.solid.standoff * normals)
        points, normals = points[seen], normals[seen]
        kept = self.solid.nearest_on_mesh(points)[0] > (1 - TOLERANCE) * self.lift
        return points[kept], normals[kept]

    def _sees(self, eyes: np.ndarray, feet: np.ndarray, faces: np.ndarray) -> np.ndarray:
        # Of faces that overlap in one plane only one is hit first, so none counts twice.
        return self.solid.first_face(eyes, feet + TOLERANCE * (feet - eyes)) == faces


class _Ridges:
    """The convex edges and open borders, and the fan of normals that each one has.

    They hold most of the offset surface of a wire, and the rim of a sheet.
    """

    def __init__(self, vertices: np.ndarray, faces: np.ndarray) -> None:
        # Faces list their vertices in rising order, so an edge reads the same in all of them.
        start, end, apex = faces[:, [[0, 1, 2], [0, 2, 1], [1, 2, 0]]].reshape(-1, 3).T
        _, first, edge = np.unique(
            start * len(vertices) + end, return_index=True, return_inverse=True
        )
        self.starts = vertices[start[first]]
        self.spans = vertices[end[first]] - self.starts
        wings = vertices[apex] - vertices[start]
        self.y = unit(np.cross(self.spans, wings[first]))
        self.x = unit(np.cross(self.y, self.spans))

        # Each edge's first face lies at angle 0. Normals point into an opening wider than pi,
        # which must hold the angle pi, and stay a right angle from the faces that bound it.
        angles = np.arctan2(dot(wings, self.y[edge]), dot(wings, self.x[edge]))
        highest, lowest = np.zeros((2, len(first)), angles.dtype)
        np.maximum.at(highest, edge, angles)
        np.minimum.at(lowest, edge, angles)
        self.first_angles = highest + np.pi / 2
        self.fans = np.maximum(np.pi - (highest - lowest), 0)
        #: Each ridge's area at a lift of 1.
        self.sweeps = self.fans * lengths(self.spans)

    def draw(self, count: int, rng: np.random.Generator) -> Cloud:
        """Points on the edges, each with a normal from its fan."""
        edges = draw_by_weight(self.sweeps, count, rng)
        along, around = rng.random((2, count, 1))
        angles = self.first_angles[edges, None] + around * self.fans[edges, None]
        normals = np.cos(angles) * self.x[edges] + np.sin(angles) * self.y[edges]
        return self.starts[edges] + along * self.spans[edges], normals
