"""The ground truth of one shape: SDF samples to train on, and surface points to score against."""

from dataclasses import dataclass

import numpy as np
from trimesh import Trimesh

from pipeline.errors import MeshError
from pipeline.geometry.conventions import MESHING_BOX, SURFACE_LEVEL
from pipeline.geometry.outer_surface import Cloud, sample_outer_surface
from pipeline.geometry.sdf import Field, as_points, external_field
from pipeline.geometry.solid import OuterSolid
from pipeline.geometry.triangles import lengths, unit


@dataclass(frozen=True)
class Band:
    """The `share` of the samples whose distance to the surface is from `near` to `far`."""

    near: float
    far: float
    share: float


BANDS = (Band(0, 0.03, 0.5), Band(0.03, 0.1, 0.3), Band(0.1, np.inf, 0.2))

# Candidates tried per sample wanted. Past this, the shape is taken to have no more room there.
INSIDE_EFFORT = 6
OUTSIDE_EFFORT = 1000
FEWEST_ANCHORS = 8192


def sample_shape(
    mesh: Trimesh,
    rng: np.random.Generator,
    *,
    samples: int = 32768,
    surface_points: int = 100_000,
    resolution: int = 256,
    backend: str = "flood",
    shortfall: str = "outside",
    probes: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Float32 ground truth for a mesh in the normalised frame, with rows in random order.

    - `points` (samples, 3) and `sdf` (samples,), shared out by `BANDS`. Half of each band is
      inside (`sdf <= SURFACE_LEVEL`), or fewer where the shape is too thin. With `shortfall`
      "inside", the next band inside makes up for those, so half of all samples are inside.
    - `surface_points` and outward `surface_normals` (surface_points, 3), uniform by area on the
      outer surface at `SURFACE_LEVEL`. These come from the flood with either back end.
    - `probe_sdf` (P,), the values at the (P, 3) `probes`, if there are any.
    """
    solid = OuterSolid(mesh, resolution)
    field = solid.signed_distance if backend == "flood" else external_field(mesh, backend)
    anchors = sample_outer_surface(
        solid, max(surface_points, FEWEST_ANCHORS), rng, level=SURFACE_LEVEL
    )
    sampler = _BandSampler(solid, field, anchors, rng)
    ends = np.rint(samples * np.cumsum([band.share for band in BANDS])).astype(int)
    counts = np.diff(ends, prepend=0)
    if shortfall == "inside":
        rows = sampler.fill_outwards(counts)
    else:
        rows = np.concatenate([sampler.fill(b, n) for b, n in zip(BANDS, counts, strict=True)])
    rows = rows[rng.permutation(samples)]
    shape = {
        "points": np.ascontiguousarray(rows[:, :3]),
        "sdf": np.ascontiguousarray(rows[:, 3]),
        "surface_points": anchors[0][:surface_points].astype(np.float32),
        "surface_normals": anchors[1][:surface_points].astype(np.float32),
    }
    if probes is not None:
        shape["probe_sdf"] = field(as_points(probes, "probes"))
    return shape


@dataclass
class _BandSampler:
    """Proposes points that are likely to be in a band, and keeps those that are."""

    solid: OuterSolid
    field: Field
    anchors: Cloud
    rng: np.random.Generator

    def fill(self, band: Band, count: int) -> np.ndarray:
        """(count, 4) rows of x, y, z and signed distance."""
        inside = self._collect(band, count // 2, INSIDE_EFFORT, inside=True)
        return np.concatenate([inside, self._outside(band, count - len(inside))])

    def fill_outwards(self, counts: np.ndarray) -> np.ndarray:
        """The same for all bands, from the deepest on. What one half lacks, the next makes up."""
        rows, owed = [], 0
        for band, count in zip(BANDS[::-1], counts[::-1], strict=True):
            owed += count // 2
            effort = INSIDE_EFFORT if band.near else OUTSIDE_EFFORT  # Every shape has a skin.
            rows.append(self._collect(band, owed, effort, inside=True))
            owed -= len(rows[-1])
        for band, count in zip(BANDS, counts, strict=True):
            rows.append(self._outside(band, owed + count - count // 2))
            owed = 0
        return np.concatenate(rows)

    def _outside(self, band: Band, count: int) -> np.ndarray:
        rows = self._collect(band, count, OUTSIDE_EFFORT, inside=False)
        if len(rows) < count:
            raise MeshError(f"found no room at {band.near} to {band.far} from the surface")
        return rows

    def _collect(self, band: Band, count: int, effort: int, *, inside: bool) -> np.ndarray:
        rows = np.empty((0, 4), np.float32)
        budget = max(count, 64) * effort
        tried, draws = 0, count // 8 + 32
        while len(rows) < count and tried < budget:
            points = self._propose(band, draws, inside=inside).astype(np.float32)
            if inside:
                points = self._possibly_under(points, band.near)
            sdf = self.field(points)
            in_band = (band.near <= abs(sdf)) & (abs(sdf) < band.far)
            kept = in_band & ((sdf <= SURFACE_LEVEL) == inside)
            rows = np.concatenate([rows, np.column_stack([points, sdf])[kept]])
            tried += draws
            if inside and len(rows) == 0:
                break
            wanted = int(1.03 * (count - len(rows)) * tried / max(len(rows), 1)) + 32
            draws = min(wanted, budget - tried)
        return rows[:count]

    def _possibly_under(self, points: np.ndarray, depth: float) -> np.ndarray:
        """Without the points that are plainly outside, or within `depth` of being so."""
        for step in np.unique(depth * np.vstack([np.eye(3), -np.eye(3), np.zeros(3)]), axis=0):
            points = points[~self.solid.is_clear_of(points + step)]
        return points

    def _propose(self, band: Band, count: int, *, inside: bool) -> np.ndarray:
        if np.isinf(band.far):
            return self._in_core(band.near, count) if inside else self._in_posed_box(count)
        chosen = self.rng.integers(len(self.anchors[0]), size=count)
        points, normals = (part.take(chosen, axis=0) for part in self.anchors)
        if not inside:
            # Leaning off the normal fills the wedges beyond edges, which few normals point into.
            normals = unit(normals + 0.3 * self.rng.standard_normal((count, 3)))
            heights = self.rng.uniform(max(band.near - SURFACE_LEVEL, 0), band.far, count)
        elif band.near == 0:
            heights = -self.rng.uniform(0, band.far + SURFACE_LEVEL, count)
        else:
            heights = -self.rng.uniform(band.near, band.far, count) - SURFACE_LEVEL
        return points + heights[:, None] * normals

    def _in_core(self, depth: float, count: int) -> np.ndarray:
        low, high = self.solid.bounds + np.array([[depth], [-depth]])
        return self.rng.uniform(low, high, (count, 3)) if (low < high).all() else np.empty((0, 3))

    def _in_posed_box(self, count: int) -> np.ndarray:
        """Uniform in the meshing box, turned by a random rotation for each point."""
        side = MESHING_BOX * max(self.solid.size, 1)
        radii = lengths(self.rng.uniform(-side / 2, side / 2, (count, 3)))
        directions = unit(self.rng.standard_normal((count, 3)))
        return self.solid.bounds.mean(axis=0) + radii[:, None] * directions
