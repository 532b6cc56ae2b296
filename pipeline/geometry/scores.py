"""How well one surface matches another: F-scores, Chamfer distance, normals and volume."""

from collections.abc import Sequence

import numpy as np
from trimesh import Trimesh

from pipeline.errors import UserError
from pipeline.geometry.conventions import THRESHOLDS
from pipeline.geometry.neighbours import Cloud
from pipeline.geometry.outer_surface import sample_outer_surface
from pipeline.geometry.sdf import as_points
from pipeline.geometry.solid import OuterSolid
from pipeline.geometry.triangles import area_vectors, dot, draw_by_weight, lengths, points_on, unit
from pipeline.geometry.volumes import volume_iou
from pipeline.seeding import generator

#: A mesh, (N, 3) points, or (N, 3) points and their normals.
Surface = Trimesh | np.ndarray | tuple[np.ndarray, np.ndarray]
#: Points, and their normals if those are known and wanted.
Samples = tuple[np.ndarray, np.ndarray | None]

SCALINGS = ("truth", "own")
#: The unit cube's diagonal, once in each direction.
EMPTY_CHAMFER = 2 * 3**0.5
# Squared distances must fit in float32, however wild the prediction.
FARTHEST = 1e15
MOST_MATCHES = 35_000


def surface_scores(
    prediction: Surface,
    truth: Surface,
    *,
    scaling: str = "truth",
    thresholds: Sequence[float] = THRESHOLDS,
    samples: int = 300_000,
    truth_samples: int = 100_000,
    outer: bool = True,
    seed: int = 0,
) -> dict[str, float]:
    """Score a predicted surface against the true one, both in one frame of any scale.

    Each is a mesh, (N, 3) points or a (points, normals) pair. Meshes get `samples` and
    `truth_samples` points; with `outer`, only on faces that can be seen from outside, so that
    inner parts do not count. `score_prediction` gives the keys of the result. `scaling="own"`
    first resizes each shape as the paper does, so that every key follows the published protocol.
    """
    if scaling not in SCALINGS:
        raise UserError(f"unknown scaling {scaling!r}: choose from {', '.join(SCALINGS)}")
    true = _sample(truth, truth_samples, generator(seed, "truth"), "truth", outer=outer)
    predicted = _sample(prediction, samples, generator(seed, "guess"), "prediction", outer=outer)
    return _score(predicted, true, thresholds, scaling, full=True)


def score_prediction(
    prediction: Trimesh | np.ndarray,
    truth_points: np.ndarray,
    truth_normals: np.ndarray | None,
    rng: np.random.Generator,
    *,
    samples: int = 300_000,
    thresholds: Sequence[float] = THRESHOLDS,
    full: bool = True,
) -> dict[str, float]:
    """Score a mesh, or (N, 3) points, against (M, 3) true points and normals in the same frame.

    Distances are shares of the longest side of the truth's bounding box. The keys are `empty`,
    and `fscore@<t>` for each threshold, in percent. `published_fscore@<t>` follows the paper, which
    divides each cloud by twice its own largest absolute coordinate. That forgives a prediction of
    the wrong size, and lets one stray speck ruin a right one.

    `full` adds `chamfer`, the sum of the two mean distances. When both sides have normals, it adds
    `normal_consistency`, their mean absolute cosine, and `volume_iou`. An empty prediction scores
    0, with a Chamfer distance of `EMPTY_CHAMFER`. F-scores count every point, and the two means
    take at most `MOST_MATCHES` evenly spread points of each side.
    """
    predicted = _sample(prediction, samples, rng, "prediction", normals=full)
    truth = _checked(truth_points, truth_normals if full else None, "truth")
    return _score(predicted, truth, thresholds, "truth", full=full)


def sample_prediction(
    prediction: Trimesh | np.ndarray, samples: int, rng: np.random.Generator
) -> Samples:
    """The points that `score_prediction` draws with the same generator."""
    return _sample(prediction, samples, rng, "prediction")


def _sample(
    surface: Surface,
    count: int,
    rng: np.random.Generator,
    name: str,
    *,
    outer: bool = False,
    normals: bool = True,
) -> Samples:
    if isinstance(surface, tuple):
        return _checked(*surface, name)
    if not isinstance(surface, Trimesh):
        return _checked(surface, None, name)
    if count < 1:
        raise UserError(f"the {name} needs at least one sample, not {count}")
    corners = np.reshape(surface.vertices, (-1, 3))[np.ravel(surface.faces).astype(int)]
    corners = as_points(corners, f"the {name}'s vertices").reshape(-1, 3, 3)
    vectors = area_vectors(corners)
    if not vectors.any():
        return np.empty((0, 3)), np.empty((0, 3))
    if outer:
        return sample_outer_surface(OuterSolid(surface), count, rng, level=0)
    faces = draw_by_weight(lengths(vectors), count, rng)
    # Points are drawn in float32, which is precise enough only near the origin.
    points = points_on(corners - corners[0, 0], faces, rng) + corners[0, 0]
    return points, unit(vectors).take(faces, axis=0) if normals else None


def _checked(points: np.ndarray, normals: np.ndarray | None, name: str) -> Samples:
    points = as_points(points, f"the {name}'s points")
    if normals is None:
        return points, None
    normals = as_points(normals, f"the {name}'s normals")
    if len(normals) != len(points):
        raise UserError(f"the {name} has {len(points)} points but {len(normals)} normals")
    return points, unit(normals)


def _score(
    prediction: Samples, truth: Samples, thresholds: Sequence[float], scaling: str, *, full: bool
) -> dict[str, float]:
    (points, normals), (true_points, true_normals) = prediction, truth
    if len(thresholds) == 0 or not all(0 < t < np.inf for t in thresholds):
        raise UserError(f"thresholds must be positive percentages, not {list(thresholds)}")
    if len(true_points) == 0:
        raise UserError("the truth is empty, so there is nothing to score against")

    keys = [f"{protocol}fscore@{t:g}" for protocol in ("", "published_") for t in thresholds]
    scores = dict.fromkeys(keys, 0.0) | {"empty": float(len(points) == 0)}
    oriented = full and normals is not None and true_normals is not None
    if full:
        scores["chamfer"] = EMPTY_CHAMFER
    if oriented:
        scores |= {"normal_consistency": 0.0, "volume_iou": 0.0}
    if scores["empty"]:
        return scores

    size, true_size = _published_size(points), _published_size(true_points)
    if scaling == "own":
        points, true_points = points / size, true_points / true_size
        centre, side, size, true_size = np.zeros(3), 1.0, 1.0, 1.0
    else:
        centre, side = _bounding_cube(true_points)
    ours, theirs = (
        Cloud(_single((cloud - centre) / side), its_normals)
        for cloud, its_normals in ((points, normals), (true_points, true_normals))
    )

    def shares(queries: Cloud, targets: Cloud, size: float, target_size: float) -> np.ndarray:
        """The published protocol resizes only the queries, so that both can search one tree."""
        radii, factor = np.asarray(thresholds, np.float32) / 100, target_size / size
        resized = _single(queries.points * np.float64(factor) + (factor - 1) * centre / side)
        published = targets.shares_within(resized, _single(radii * np.float64(target_size / side)))
        return np.r_[targets.shares_within(queries.points, radii), published]

    precision, recall = shares(ours, theirs, size, true_size), shares(theirs, ours, true_size, size)
    fscores = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    scores.update(zip(keys, fscores.tolist(), strict=True))
    if full:
        distances, cosines = zip(_matched(ours, theirs), _matched(theirs, ours), strict=True)
        scores["chamfer"] = sum(distances)
    if oriented:
        scores |= {"normal_consistency": sum(cosines) / 2, "volume_iou": volume_iou(ours, theirs)}
    return scores


def _matched(queries: Cloud, targets: Cloud) -> tuple[float, float]:
    """The mean distance to the nearest target, and the mean absolute cosine with its normal."""
    some = np.s_[:: -(-len(queries.points) // MOST_MATCHES)]
    distances, found = targets.nearest(queries.points[some])
    cosine = np.nan
    if queries.normals is not None and targets.normals is not None:
        cosine = abs(dot(queries.normals[some], targets.normals[found])).mean()
    return float(distances.mean(dtype=float)), float(cosine)


def _published_size(points: np.ndarray) -> float:
    return 2 * float(max(points.max(), -points.min())) or 1.0


def _bounding_cube(truth: np.ndarray) -> tuple[np.ndarray, float]:
    """Its centre and its side."""
    low, high = np.array([(column.min(), column.max()) for column in truth.T]).T
    if (low == high).all():
        raise UserError("the truth is a single point, so it gives no scale")
    return (low + high) / 2, float((high - low).max())


def _single(values: np.ndarray) -> np.ndarray:
    return np.clip(values, -FARTHEST, FARTHEST, out=np.empty(values.shape, np.float32))
