import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from trimesh import Trimesh, creation
from trimesh.util import concatenate

from pipeline.errors import UserError
from pipeline.geometry.conventions import THRESHOLDS
from pipeline.geometry.scores import score_prediction, surface_scores

FSCORES = ["fscore@0.5", "fscore@1", "fscore@2", "fscore@5", "fscore@10", "fscore@20"]
PUBLISHED = [f"published_{name}" for name in FSCORES]
ENDS = np.array([[-0.5, 0, 0], [0.5, 0, 0]])
BOX = creation.box([1, 0.3, 0.2])
FEW = {"samples": 40_000, "truth_samples": 40_000}


def directions(count, seed):
    vectors = np.random.default_rng(seed).standard_normal((count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def fscores(there, back):
    shares = [(np.mean(there <= t / 100), np.mean(back <= t / 100)) for t in THRESHOLDS]
    return [2 * p * r / (p + r) if p + r else 0 for p, r in shares]


def score(prediction, truth, normals=None, **settings):
    return score_prediction(prediction, truth, normals, np.random.default_rng(0), **settings)


def test_a_worked_example():
    points = np.array([[-0.5, 0.004, 0], [0.5, 0.03, 0], [0.5, 0, 0.15]])
    normals = np.array([[0, -2, 0], [0, 0.6, 0.8], [1, 0, 0]])
    scores = surface_scores((points, normals), (ENDS, np.array([[0, 1, 0], [0, 1, 0]])))
    # Precision and recall are 1/3 and 1/2 up to 2%, 2/3 and 1 up to 10%, and then both 1.
    assert scores == pytest.approx(
        dict(zip(FSCORES + PUBLISHED, [0.4, 0.4, 0.4, 0.8, 0.8, 1] * 2, strict=True))
        | {
            "empty": 0,
            "volume_iou": 0,
            "chamfer": (0.004 + 0.03 + 0.15) / 3 + (0.004 + 0.03) / 2,
            "normal_consistency": ((1 + 0.6 + 0) / 3 + (1 + 0.6) / 2) / 2,
        }
    )


@given(st.integers(0, 1000), st.integers(1, 800), st.floats(0.01, 0.8), st.floats(0, 0.3))
def test_fscores_equal_brute_force(seed, count, radius, shift):
    points = directions(count, seed) * radius + shift
    truth = np.vstack([ENDS, directions(600, seed + 1) * 0.3])
    truth = np.vstack([truth, -truth])
    distances = cdist(points, truth)
    scores = score(points, truth, full=False)
    assert list(scores) == [*FSCORES, *PUBLISHED, "empty"]
    expected = fscores(distances.min(axis=1), distances.min(axis=0))
    np.testing.assert_allclose([scores[key] for key in FSCORES], expected, atol=1e-6)


def test_thresholds_may_come_in_any_order():
    points, truth = directions(900, 0) * [0.5, 0.45, 0.4], directions(900, 1) / 2
    assert score(points, truth, thresholds=[5, 1, 10, 2]) == score(
        points, truth, thresholds=[1, 2, 5, 10]
    )


@pytest.mark.parametrize("axes", [(0.5, 0.49, 0.51), (0.6, 0.3, 0.45)], ids=["good", "poor"])
def test_large_clouds_equal_a_search_for_every_point(axes):
    normals, true_normals = directions(72_000, 0), np.vstack([np.eye(3), directions(8000, 1)])
    true_normals = np.vstack([true_normals, -true_normals])
    points, truth = normals * axes, true_normals / 2
    there, matches = KDTree(truth, compact_nodes=False, balanced_tree=False).query(points)
    back, true_matches = KDTree(points, compact_nodes=False, balanced_tree=False).query(truth)
    cosines = normals * true_normals[matches], true_normals * normals[true_matches]

    scores = surface_scores((points, normals), (truth, true_normals))

    np.testing.assert_allclose([scores[key] for key in FSCORES], fscores(there, back), atol=1e-4)
    assert scores["chamfer"] == pytest.approx(there.mean() + back.mean(), rel=0.003)
    consistency = np.mean([abs(products.sum(axis=1)).mean() for products in cosines])
    assert scores["normal_consistency"] == pytest.approx(consistency, abs=0.001)


@given(st.integers(0, 1000), st.floats(0.1, 5), st.floats(-0.3, 0.3), st.floats(0.1, 100))
def test_published_fscores_equal_brute_force(seed, size, shift, unit):
    points = (directions(700, seed) * [1, 0.9, 0.8] + shift) * size * unit
    truth = (directions(600, seed + 1) * [1, 0.92, 0.7] + 0.9 * shift) * unit
    distances = cdist(*(cloud / (2 * abs(cloud).max()) for cloud in (points, truth)))
    scores = score(points, truth, full=False)
    expected = fscores(distances.min(axis=1), distances.min(axis=0))
    np.testing.assert_allclose([scores[key] for key in PUBLISHED], expected, atol=1e-6)


def test_only_the_published_protocol_forgives_half_the_size_and_punishes_one_speck():
    truth = directions(500, 0)
    half, speck = score(truth / 2, truth), score(np.vstack([truth, [1.7, 0, 0]]), truth)
    assert (half["fscore@20"], half["published_fscore@0.5"]) == (0, 1)
    assert half["chamfer"] == pytest.approx(0.5, abs=0.01)
    assert (speck["fscore@1"], speck["published_fscore@1"]) == pytest.approx((1, 0), abs=0.01)


def moved(mesh, shift):
    return Trimesh(mesh.vertices + shift, mesh.faces)


BALL = creation.icosphere(4)
SHELL = concatenate([BALL, Trimesh(BALL.vertices * 0.8, BALL.faces[:, ::-1])])


@pytest.mark.parametrize(
    ("prediction", "truth", "expected"),
    [
        (BOX, BOX, 1),
        (moved(BOX, [0.5, 0, 0]), BOX, 1 / 3),
        (moved(BOX, [0, 1, 0]), BOX, 0),
        (Trimesh(BOX.vertices, BOX.faces[:, ::-1]), BOX, 1),
        (BALL, creation.box([2, 2, 2]), np.pi / 6),
        (moved(BALL, [1, 0, 0]), BALL, 5 / 27),  # a lens of 5/16 of a ball
        (SHELL, BALL, 1 - 0.8**3),
        (creation.box([1, 1, 0.04]), creation.box([1, 1, 0.02]), 0.5),
        (concatenate([BOX, moved(BOX, [2, 2, 2])]), BOX, 0.5),
    ],
)
def test_volume_iou_of_solids_whose_overlap_is_known(prediction, truth, expected):
    scores = surface_scores(prediction, truth, outer=False, thresholds=[1], **FEW)
    assert scores["volume_iou"] == pytest.approx(expected, abs=0.02)


def test_own_scaling_does_not_centre():
    # The ends become 0 and 0.5, against -0.5 and 0.5.
    assert surface_scores(ENDS - ENDS[0], ENDS, scaling="own")["chamfer"] == pytest.approx(0.5)


@pytest.mark.parametrize("outer", [True, False])
def test_the_common_frame_does_not_matter(outer):
    other = creation.box([0.95, 0.33, 0.2])
    far = (Trimesh(m.vertices * 1000 + 1e9, m.faces, process=False) for m in (other, BOX))
    expected = surface_scores(other, BOX, outer=outer, **FEW)
    found = surface_scores(*far, outer=outer, **FEW)
    for key in expected.keys() - PUBLISHED:  # which measure sizes from the origin
        assert found[key] == pytest.approx(expected[key], abs=0.01)


@pytest.mark.parametrize("mesh", [Trimesh(), Trimesh(ENDS, [[0, 1, 1]], process=False)])
def test_an_empty_prediction(mesh):
    expected = dict.fromkeys(FSCORES + PUBLISHED, 0) | {"empty": 1}
    assert score(mesh, ENDS, ENDS, full=False) == expected
    expected |= {"chamfer": 2 * 3**0.5}
    assert score(np.empty((0, 3)), ENDS, ENDS) == expected
    expected |= {"normal_consistency": 0, "volume_iou": 0}
    assert score(mesh, ENDS, ENDS) == surface_scores(mesh, BOX, **FEW) == expected


def test_a_wild_prediction_scores_nothing():
    scores = score(directions(100, 0) * 1e30, ENDS)
    assert scores["fscore@20"] == 0
    assert np.isfinite(scores["chamfer"])


def test_a_mesh_is_sampled_by_area():
    ends = np.abs(BOX.face_normals[:, 0]) > 0.5
    truth = Trimesh(BOX.vertices, BOX.faces[ends])
    precision = (0.12 + 2 * 0.01) / BOX.area
    scores = surface_scores(BOX, truth, thresholds=[1], outer=False, samples=100_000)
    assert scores["fscore@1"] == pytest.approx(2 * precision / (precision + 1), abs=0.01)


def test_inner_parts_count_only_if_asked():
    nested = concatenate([BOX, creation.box([0.9, 0.2, 0.1])])
    outer = surface_scores(BOX, nested, **FEW)
    assert outer["fscore@1"] > 0.999
    assert outer["normal_consistency"] > 0.98
    assert surface_scores(BOX, nested, outer=False, **FEW)["fscore@1"] < 0.85


def test_the_seed_decides_the_samples():
    first, again, other = (
        surface_scores(BOX, BOX, samples=500, truth_samples=500, seed=seed) for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("prediction", "truth", "settings", "message"),
    [
        (ENDS, ENDS, {"scaling": "both"}, "truth, own"),
        (ENDS, ENDS, {"thresholds": [0]}, "positive"),
        (BOX, ENDS, {"samples": 0}, "at least one sample"),
        (ENDS, Trimesh(), {}, "truth is empty"),
        (ENDS, ENDS[:1], {}, "single point"),
        (ENDS.T, ENDS, {}, r"prediction's points must have shape \(N, 3\)"),
        (ENDS * np.nan, ENDS, {}, "finite"),
        ((ENDS, ENDS[:1]), ENDS, {}, "2 points but 1 normals"),
    ],
)
def test_errors_name_the_cause(prediction, truth, settings, message):
    with pytest.raises(UserError, match=message):
        surface_scores(prediction, truth, **settings)
