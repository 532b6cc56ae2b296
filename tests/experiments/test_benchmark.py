"""What the benchmark plans, and which strength it chooses."""

import math

import pytest

from pipeline.errors import UserError
from pipeline.experiments.benchmark import BENCHMARK, best_multiple
from pipeline.workflow.plan.reporting import wanted_figures


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({0.1: 0.3, 1: 0.2, 10: 0.1}, 0.1),
        ({0.1: 0.3, 1: 0.2, 10: 0.4}, 10),
        ({0.1: 0.0, 1: 0.0, 10: 0.0}, 1),
        ({0.01: 0.4, 1: 0.2, 10: 0.4}, 10),
        ({0.1: 0.0, 1: math.nan, 10: math.nan}, 0.1),
    ],
)
def test_the_best_score_wins_and_a_tie_goes_to_the_strength_nearest_the_default(scores, expected):
    assert best_multiple(scores) == expected


def test_all_methods_get_equal_steps_and_memory_and_the_same_sweep(plan):
    made = plan("benchmark: {steps: {sdfnet: 30, pixelsdf: 50}, exemplars: 5, sweep: [1, 3]}")
    contenders = {name: seeds[0].contender for name, seeds in made.benchmark.by_contender.items()}
    runs = [(c.model, run) for c in contenders.values() for run in c.candidates.values()]
    assert len(contenders) == 22
    assert {(model, run.recipe.steps) for model, run in runs} == {("sdfnet", 30), ("pixelsdf", 50)}
    remembering = {run.method: run.exemplars for _, run in runs if run.exemplars}
    assert remembering == dict.fromkeys(["er", "der++", "agem", "gsmart", "gdumb"], 5)
    swept = {c.method: [c.strength(1), c.strength(3)] for c in contenders.values() if c.is_swept}
    assert swept == {
        "ewc": [1e4, 3e4],
        "si": [100, 300],
        "mas": [30, 90],
        "lwf": [1, 3],
        "der++": [0.3, 0.9],
    }


def test_the_samples_for_importance_reach_every_candidate(plan):
    (seed,) = plan("benchmark: {importance_samples: 8}").benchmark.by_contender["sdfnet-mas"]
    assert [each.run.options for each in seed.trained] == [
        {"samples": 8, "strength": strength} for strength in (3, 30, 300)
    ]


def test_a_recipe_without_steps_gets_those_of_its_epochs_over_all_objects(plan):
    made = plan("sdfnet: {epochs: 10, batch_size: 4}")
    objects = sum(found.split == "train" for found in made.study.corpus.objects)
    run = made.benchmark.by_contender["sdfnet-er"][0].any_run.run
    assert run.recipe.steps == math.ceil(10 * objects / 4)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("sdfnet: {steps: 30}", ["fine-tuning", "batch"]),
        ("{sdfnet: {steps: 30}, benchmark: {steps: 30}}", ["fine-tuning", "batch"]),
        ("{sdfnet: {steps: 30}, benchmark: {steps: 31}}", []),
        ("sdfnet: {epochs: 3}", []),
    ],
)
def test_the_studys_own_runs_stand_in_where_they_train_alike(plan, config, expected):
    seeds = [seed for seed in plan(config).benchmark.seeds if seed.contender.model == "sdfnet"]
    assert [seed.contender.method for seed in seeds if seed.is_shared] == expected


def test_only_the_first_seed_sweeps_and_more_seeds_rename_nothing(plan):
    one, three = (plan(f"benchmark: {{seeds: {count}}}").benchmark for count in (1, 3))
    first, *later = three.by_contender["sdfnet-ewc"]
    assert [len(seed.trained) for seed in (first, *later)] == [3, 1, 1]
    assert all(first.choice in seed.inputs for seed in later)
    assert one.jobs.keys() < three.jobs.keys()


def test_it_is_no_part_of_the_figures(plan):
    assert BENCHMARK not in wanted_figures(plan(), ["figures"])


def test_a_sweep_without_validation_objects_is_refused(plan, tmp_path):
    for file in ("a/train/1", "a/test/2", "b/train/3", "b/test/4"):
        (tmp_path / "meshes" / file).parent.mkdir(parents=True)
        corners = f"v 0 0 0\nv 1 0 0\nv 0 {file[-1]} 0\nv 0 0 1\n"
        (tmp_path / "meshes" / f"{file}.obj").write_text(f"{corners}f 1 2 3\nf 1 2 4\n")
    plan("benchmark: {sweep: 1}", meshes="meshes").check(BENCHMARK)
    with pytest.raises(UserError, match="validation objects"):
        plan(meshes="meshes").check(BENCHMARK)
