"""How well one surface matches another: F-scores, Chamfer distance and normal consistency."""

from collections.abc import Sequence

import numpy as np
from trimesh import Trimesh

from pipeline.errors import UserError
from pipeline.geometry.conventions import THRESHOLDS
from pipeline.geometry.neighbours import Neighbours
from pipeline.geometry.outer_surface import sample_outer_surface
from pipeline.geometry.sdf import as_points
from pipeline.geometry.solid import OuterSolid
from pipeline.geometry.triangles import area_vectors, dot, draw_by_weight, lengths, points_on, unit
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
    inner parts do not count. See `score_prediction` for `scaling` and the keys of the result.
    """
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
    scaling: str = "truth",
    full: bool = True,
) -> dict[str, float]:
    """Score a mesh, or (N, 3) points, against (M, 3) true points and normals in the same frame.

    `scaling` brings both into the unit cube. "truth" centres and scales both by the truth's
    bounding box. "own", as published, divides each by twice its own largest absolute coordinate,
    which forgives a prediction of the wrong size.

    The keys are `fscore@<t>` for each threshold (in percent of the cube's side) and `empty`.
    `full` adds `chamfer`, the sum of the two mean distances, and, when both sides have normals,
    `normal_consistency`, their mean absolute cosine. An empty prediction scores 0, with a
    Chamfer distance of `EMPTY_CHAMFER`. F-scores count every point, and the two means take at
    most 35,000 evenly spread points of each side.
    """
    predicted = _sample(prediction, samples, rng, "prediction", normals=full)
    truth = _checked(truth_points, truth_normals if full else None, "truth")
    return _score(predicted, truth, thresholds, scaling, full=full)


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
    if scaling not in SCALINGS:
        raise UserError(f"unknown scaling {scaling!r}: choose from {', '.join(SCALINGS)}")
    if len(thresholds) == 0 or not all(0 < t < np.inf for t in thresholds):
        raise UserError(f"thresholds must be positive percentages, not {list(thresholds)}")
    if len(true_points) == 0:
        raise UserError("the truth is empty, so there is nothing to score against")

    keys = [f"fscore@{t:g}" for t in thresholds]
    scores = dict.fromkeys(keys, 0.0) | {"empty": float(len(points) == 0)}
    if full:
        scores["chamfer"] = EMPTY_CHAMFER
        if normals is not None and true_normals is not None:
            scores["normal_consistency"] = 0.0
    if scores["empty"]:
        return scores

    points, true_points = _in_unit_cube(points, true_points, scaling)
    there, back = Neighbours(points, true_points), Neighbours(true_points, points)
    radii = np.asarray(thresholds, np.float32) / 100
    precision, recall = there.shares_within(radii), back.shares_within(radii)
    fscores = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    scores.update(zip(keys, fscores.tolist(), strict=True))
    if full:
        ours, their_matches, accuracy = there.matches()
        theirs, our_matches, completeness = back.matches()
        scores["chamfer"] = float(accuracy.mean(dtype=float) + completeness.mean(dtype=float))
        if normals is not None and true_normals is not None:
            forward = abs(dot(normals[ours], true_normals[their_matches])).mean()
            backward = abs(dot(true_normals[theirs], normals[our_matches])).mean()
            scores["normal_consistency"] = float(forward + backward) / 2
    return scores


def _in_unit_cube(
    points: np.ndarray, truth: np.ndarray, scaling: str
) -> tuple[np.ndarray, np.ndarray]:
    if scaling == "own":
        points, truth = (cloud / (2 * abs(cloud).max() or 1) for cloud in (points, truth))
    else:
        low, high = np.array([(column.min(), column.max()) for column in truth.T]).T
        if (low == high).all():
            raise UserError("the truth is a single point, so it gives no scale")
        points, truth = ((c - (low + high) / 2) / (high - low).max() for c in (points, truth))
    points = np.clip(points, -FARTHEST, FARTHEST)
    return np.ascontiguousarray(points, np.float32), np.ascontiguousarray(truth, np.float32)
