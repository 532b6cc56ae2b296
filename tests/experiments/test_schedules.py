from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from pipeline.experiments.schedules import Schedule, seen_by

CLASSES = [f"class {n}" for n in range(55)]
CORE = CLASSES[:13]


def test_the_papers_schedules_have_its_lengths():
    assert len(Schedule("single", per_exposure=5).exposures(CLASSES, CORE, 0)) == 11
    assert len(Schedule("repeated", "core", 2, 10).exposures(CLASSES, CORE, 0)) == 65
    assert len(Schedule("repeated", repeats=50, at_most=20).exposures(CLASSES, CORE, 0)) == 1000
    assert Schedule("batch", "core").exposures(CLASSES, CORE, 0) == (tuple(sorted(CORE)),)
    warm = Schedule("warm-start").exposures(CLASSES, CORE, 0)
    assert set(warm[0]) == set(CORE)
    assert sorted(name for (name,) in warm[1:]) == sorted(CLASSES[13:])


@given(st.integers(1, 20), st.integers(1, 7), st.integers(1, 6), st.integers(0, 99))
def test_repeats_are_exact_and_never_share_an_exposure(count, size, repeats, seed):
    exposures = Schedule("repeated", "all", size, repeats).exposures(CLASSES[:count], (), seed)
    taught = Counter(name for classes in exposures for name in classes)
    assert taught == dict.fromkeys(CLASSES[:count], repeats)
    assert all(len(set(classes)) == len(classes) for classes in exposures)
    assert {len(classes) for classes in exposures[:-1]} <= {min(size, count)}


@given(st.integers(0, 99))
def test_runs_of_one_seed_share_a_class_order(seed):
    def order(size, seed):
        return seen_by(Schedule("single", per_exposure=size).exposures(CLASSES, CORE, seed), 99)

    assert order(1, seed) == order(4, seed) != order(4, seed + 1)
    assert sorted(order(4, seed)) == sorted(CLASSES)


def test_a_fixed_order_comes_first():
    exposures = Schedule("single", per_exposure=2).exposures(CLASSES, CORE, 3, CLASSES[7:4:-1])
    assert seen_by(exposures, 2)[:3] == ("class 7", "class 6", "class 5")
