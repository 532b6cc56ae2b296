from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from pipeline.learning.memory import Memory, at_random
from pipeline.store.objects import Item

ITEMS = [
    Item(name, str(n)) for name, count in [("a", 3), ("b", 12), ("c", 5)] for n in range(count)
]
STREAMS = st.lists(st.lists(st.sampled_from(ITEMS), min_size=1, max_size=6), max_size=12)


def batch(items, step=0):
    return {"items": items, "rng_states": [{"step": step}] * len(items)}


@pytest.mark.parametrize("epochs", [{"a": 1, "b": 1, "c": 1}, {"a": 9, "b": 1, "c": 4}])
def test_every_item_is_equally_likely_to_be_kept_however_often_it_comes(epochs):
    kept = Counter()
    for seed in range(400):
        memory = Memory(6, seed=seed)
        for name, times in epochs.items():
            for _ in range(times):
                memory.add(batch([item for item in ITEMS if item.class_name == name]))
        kept.update(memory.items())
    assert chisquare([kept[item] for item in ITEMS]).pvalue > 0.01


def test_kept_outputs_are_equally_likely_to_be_from_any_step():
    steps = Counter()
    for seed in range(100):
        memory = Memory(6, seed=seed)
        for step in range(5):
            memory.add(batch(ITEMS, step), torch.full((len(ITEMS), 1), step))
        steps.update(kept.rng_state["step"] for kept in memory.outputs.values())
    assert chisquare([steps[step] for step in range(5)]).pvalue > 0.01


@given(STREAMS, st.integers(1, 25))
def test_the_reservoir_is_as_full_as_it_can_be_and_each_exemplar_has_its_own_outputs(stream, room):
    memory = Memory(room)
    for step, items in enumerate(stream):
        memory.add(batch(items, step), torch.tensor([[ITEMS.index(i), step] for i in items]))
    assert len(memory.items()) == min(room, len({item for items in stream for item in items}))
    assert sorted(memory.outputs) == sorted(memory.items())
    for item, kept in memory.outputs.items():
        assert kept.values.tolist() == [ITEMS.index(item), kept.rng_state["step"]]


@given(STREAMS, st.integers(1, 6))
def test_a_memory_by_class_has_a_reservoir_for_each(stream, room):
    memory = Memory(per_class=room)
    for items in stream:
        memory.add(batch(items))
    offered = Counter(item.class_name for item in {item for items in stream for item in items})
    expected = {name: min(room, count) for name, count in offered.items()}
    assert Counter(item.class_name for item in memory.items()) == expected


@given(st.integers(1, 20), st.integers(1, 50))
def test_a_draw_has_the_size_asked_for_and_repeats_exemplars_evenly(room, count):
    memory, rng = Memory(room), np.random.default_rng(0)
    assert memory.draw(count, rng) == []
    memory.add(batch(ITEMS))
    drawn = Counter(memory.draw(count, rng))
    assert drawn.total() == count
    assert {drawn[item] for item in memory.items()} <= {count // room, -(-count // room)}


@pytest.mark.parametrize("select", [at_random(0), lambda items, count: items[:count]])
def test_a_class_that_comes_in_parts_keeps_each_in_proportion(select):
    memory = Memory(12)
    for part, count in [("x", 40), ("y", 20), ("z", 60)]:
        memory.update(["a"], [Item("a", f"{part}{n}") for n in range(count)], select)
    assert Counter(item.id[0] for item in memory.items()) == {"x": 4, "y": 2, "z": 6}
    memory.update(["a", "b"], [Item("b", "")], select)
    assert Counter(item.id[0] for item in memory.items(["a"])) == {"x": 2, "y": 1, "z": 3}


def test_a_class_that_comes_again_whole_is_chosen_anew():
    memory, items = Memory(3), ITEMS[3:15]
    memory.update(["b"], items, lambda items, count: items[:count])
    memory.update(["b"], items, lambda items, count: items[::-1][:count])
    assert memory.items() == items[::-1][:3]
