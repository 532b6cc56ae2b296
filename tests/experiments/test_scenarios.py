"""Which items the exposures of a stream or of domains hold."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.corpus.views import object_poses
from pipeline.experiments.domains import Domain
from pipeline.experiments.scenarios import DomainScenario, StreamScenario
from pipeline.experiments.streams import Stream
from pipeline.store.objects import Item


@pytest.mark.parametrize(
    ("stream", "percent"),
    [
        (Stream(0), [[100, 0, 0], [0, 100, 0], [0, 0, 100]]),
        (Stream(0.2), [[90, 10, 0], [10, 80, 10], [0, 10, 90]]),
        (Stream(0.75), [[50, 37.5, 12.5], [37.5, 25, 37.5], [12.5, 37.5, 50]]),
        (Stream(0.25, exposures=4), [[50, 37.5, 12.5, 0], [0, 12.5, 37.5, 50]]),
    ],
)
def test_a_streams_shares_are_those_worked_by_hand(stream, percent):
    assert 100 * stream.shares(len(percent)) == pytest.approx(np.array(percent))


@given(
    st.floats(0, 0.9),
    st.none() | st.integers(1, 12),
    st.lists(st.integers(1, 40), min_size=1, max_size=6),
)
def test_a_stream_teaches_each_item_once_and_lists_just_the_classes_it_holds(blur, length, sizes):
    counts = {f"class {n}": size for n, size in enumerate(sizes)}
    stream, turns = Stream(blur, length), tuple((name,) for name in counts)
    assert np.ptp(stream.shares(len(turns)).sum(0)) < 1e-6  # every exposure is equally full
    scenario = StreamScenario(stream, turns, counts, seed=0)
    for name, count in counts.items():
        items = [Item(name, str(n)) for n in range(count)]
        parts = [scenario.part(items, n + 1) for n in range(len(scenario.exposures))]
        assert Counter(item for part in parts for item in part) == Counter(items)
        assert [bool(part) for part in parts] == [name in held for held in scenario.exposures]


def test_a_classs_turn_ends_where_it_would_without_blur():
    turns = (("a", "b"), ("c",), ("d",))
    for blur in (0, 0.01, 0.9):
        for length, ends in ((None, [1, 1, 2, 3]), (7, [3, 3, 5, 7])):
            scenario = StreamScenario(Stream(blur, length), turns, {}, seed=0)
            assert scenario.turn_ends == dict(zip("abcd", ends, strict=True))


def test_each_seed_deals_a_class_in_its_own_way_and_by_the_shares():
    items, turns = [Item("b", str(n)) for n in range(500)], (("a",), ("b",), ("c",))
    first, second = (StreamScenario(Stream(0.2), turns, {}, seed) for seed in (0, 1))
    assert [len(first.part(items, number)) for number in (1, 2, 3)] == [50, 400, 50]
    assert first.part(items, 1) == first.part(items[::-1], 1) != second.part(items, 1)


@given(st.integers(0, 99))
def test_viewpoints_are_where_the_camera_stands_in_the_objects_frame(number):
    item = Item("chair", str(number))
    poses = object_poses(*item, 25)

    def facing(*direction):
        """The views that see this side of the object: its normal points at the camera."""
        return np.flatnonzero((poses @ direction)[:, 2] > 0).tolist()

    assert Domain("", elevation=(0, 90)).views_of(item, 25) == facing(0, 1, 0)
    assert Domain("", azimuth=(0, 180)).views_of(item, 25) == facing(1, 0, 0)
    for around_z in ((-90, 90), (270, 90)):
        assert Domain("", azimuth=around_z).views_of(item, 25) == facing(0, 0, 1)
    steep = np.flatnonzero((poses @ (0, 1, 0))[:, 2] > 0.5).tolist()
    assert Domain("", elevation=(30, 90), azimuth=(0, 360)).views_of(item, 25) == steep


def test_every_domain_is_scored_on_its_own_first_items():
    first, last = Domain("first", views=(0,)), Domain("last", views=(1, 2))
    scenario = DomainScenario(("a",), [[first], [last], [first]], 3, are_renders=True)
    renders = [Item("a", f"{id}/{view}") for view in range(3) for id in ("x:1", "y")]
    assert scenario.part(renders, 3) == [Item("a", "first:x:1/0"), Item("a", "first:y/0")]
    assert [scenario.scored_as(item) for item in scenario.tested(renders, 3)] == [
        ("first", "a/x:1/0"),
        ("first", "a/y/0"),
        ("last", "a/x:1/1"),
        ("last", "a/y/1"),
        ("last", "a/x:1/2"),
    ]
