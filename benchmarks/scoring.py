"""Meshing and scoring an even mix of good and poor predictions.

A good prediction is a mesh's own signed distance. A poor one is the next mesh's, swollen. The peer
is given our MISE, and neither side's time includes the field, which would be the network's.
"""

from functools import cache

import numpy as np
from pykdtree.kdtree import KDTree

from benchmarks.measuring import Bench, Result, compared, target, timed
from pipeline import extract_mesh, load_mesh, sample_sdf
from pipeline.geometry.conventions import THRESHOLDS
from pipeline.geometry.scores import score_prediction
from pipeline.geometry.sdf import Field
from pipeline.geometry.solid import OuterSolid

SAMPLES = 300_000
SWELLING = 0.03
RADII = {f"fscore@{threshold:g}": threshold / 100 for threshold in THRESHOLDS}


def measure(bench: Bench) -> list[Result]:
    solids = [OuterSolid(load_mesh(path)) for path in bench.meshes]
    times, gaps, rng = [], [], np.random.default_rng(0)
    for path, own, other in zip(bench.meshes, solids, [*solids[1:], solids[0]], strict=True):
        arrays = sample_sdf(path)
        truth = arrays["surface_points"], arrays["surface_normals"]
        for field in (_remembered(own, 0), _remembered(other, SWELLING)):
            extract_mesh(field)
            meshing, mesh = timed(extract_mesh, field)
            if mesh.is_empty:  # too thin for the grid
                continue
            sampling, (points, faces) = timed(mesh.sample, SAMPLES, return_index=True)
            clouds = points, mesh.face_normals[faces], *truth
            (first, published), (second, plain) = (
                timed(usual_scores, *clouds, published=choice) for choice in (True, False)
            )
            ours = [timed(score_prediction, mesh, *truth, rng, full=f)[0] for f in (False, True)]
            times.append(meshing + np.array([sampling + first, sampling + first + second, *ours]))
            found = score_prediction(points, *truth, rng)
            gaps.append(
                [abs(found["chamfer"] - plain["chamfer"])]
                + [abs(found[key] - plain[key]) for key in RADII]
                + [abs(found[f"published_{key}"] - published[key]) for key in RADII]
            )
    (one, both, fscores, full), (chamfer, *gap) = np.mean(times, axis=0), np.max(gaps, axis=0)
    within = target("0.001", float(max(gap)) <= 0.001)
    return [
        compared("Meshing and both protocols' F-scores, against the peer's one", one, fscores, 8),
        compared("The same, against the peer's two", both, fscores),
        compared("The same with Chamfer, normals and volume", both, full, 2),
        Result("Largest difference in an F-score", "", "", f"{max(gap):.5f}", within),
        Result("Largest difference in Chamfer distance", "", "", f"{chamfer:.5f}"),
    ]


def _remembered(solid: OuterSolid, swelling: float) -> Field:
    @cache
    def values(points: bytes) -> np.ndarray:
        return solid.signed_distance(np.frombuffer(points, np.float32).reshape(-1, 3)) - swelling

    return lambda points: values(points.tobytes())


def usual_scores(
    points: np.ndarray,
    normals: np.ndarray,
    true_points: np.ndarray,
    true_normals: np.ndarray,
    *,
    published: bool,
) -> dict[str, float]:
    """One protocol, by two unbounded searches of a KD-tree."""
    side = np.ptp(true_points, axis=0).max()
    points, true_points = (
        (cloud / (2 * abs(cloud).max() if published else side)).astype("f4")
        for cloud in (points, true_points)
    )
    there, theirs = KDTree(true_points).query(points)
    back, ours = KDTree(points).query(true_points)
    cosines = (normals * true_normals[theirs]).sum(1), (true_normals * normals[ours]).sum(1)
    scores = {
        "chamfer": there.mean() + back.mean(),
        "normal_consistency": (abs(cosines[0]).mean() + abs(cosines[1]).mean()) / 2,
    }
    for key, radius in RADII.items():
        precision, recall = (there <= radius).mean(), (back <= radius).mean()
        scores[key] = 2 * precision * recall / max(precision + recall, 1e-12)
    return scores
