"""Meshing and scoring an even mix of good and poor predictions, each in a view's pose.

A good prediction is a mesh's own signed distance. A poor one is another mesh's, swollen. The peer
is given our MISE, and neither side's time includes the field, which would be the network's.
"""

from functools import cache, partial

import numpy as np
from pykdtree.kdtree import KDTree

from benchmarks.measuring import Bench, Result, compared, python_profile, target, timed
from pipeline import extract_mesh, load_mesh, sample_sdf
from pipeline.corpus.views import object_poses
from pipeline.geometry.conventions import THRESHOLDS
from pipeline.geometry.scores import score_prediction
from pipeline.geometry.sdf import Field
from pipeline.geometry.solid import OuterSolid

SAMPLES = 300_000
SWELLING = 0.03
RADII = {f"fscore@{threshold:g}": threshold / 100 for threshold in THRESHOLDS}


def measure(bench: Bench) -> list[Result]:
    solids = [OuterSolid(load_mesh(path)) for path in bench.meshes]
    times, gaps, jobs, rng = [], [], [], np.random.default_rng(0)
    for number, path in enumerate(bench.meshes):
        arrays, (pose,) = sample_sdf(path), object_poses("benchmark", str(number), 1)
        truth = arrays["surface_points"] @ pose.T, arrays["surface_normals"] @ pose.T
        for solid, swelling in ((solids[number], 0), (solids[number - 1], SWELLING)):
            field = _remembered(solid, pose, swelling)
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
            jobs.append(partial(_meshed_and_scored, field, truth, rng))
            found = score_prediction(points, *truth, rng)
            gaps.append(
                [abs(found["chamfer"] - plain["chamfer"])]
                + [abs(found[key] - plain[key]) for key in RADII]
                + [abs(found[f"published_{key}"] - published[key]) for key in RADII]
            )
    (one, both, fscores, full), (chamfer, *gap) = np.mean(times, axis=0), np.max(gaps, axis=0)
    within = target("0.001", float(max(gap)) <= 0.001)
    work = "Meshing and both protocols' F-scores, against the peer's one"
    return [
        compared(work, one, fscores, 8, partial(python_profile, lambda: [job() for job in jobs])),
        compared("The same, against the peer's two", both, fscores),
        compared("The same with Chamfer, normals and volume", both, full, 2),
        Result("Largest difference in an F-score", "", "", f"{max(gap):.5f}", within),
        Result("Largest difference in Chamfer distance", "", "", f"{chamfer:.5f}"),
    ]


def _meshed_and_scored(
    field: Field, truth: tuple[np.ndarray, np.ndarray], rng: np.random.Generator
) -> None:
    score_prediction(extract_mesh(field), *truth, rng, full=False)


def _remembered(solid: OuterSolid, pose: np.ndarray, swelling: float) -> Field:
    @cache
    def values(points: bytes) -> np.ndarray:
        posed = np.frombuffer(points, np.float32).reshape(-1, 3)
        return solid.signed_distance(posed @ pose) - swelling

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
