"""A recipe's `steps`: who takes how many, what overrides them, and what they name."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.experiments.schedules import share_of_steps
from pipeline.settings.load import overlay
from pipeline.workflow.jobs.lineage import lineage
from pipeline.workflow.jobs.pictures import build_image_set
from pipeline.workflow.jobs.training import start_trainer

SDFNET = "sdfnet-vc-2.5d-single"


@given(st.integers(1, 60), st.integers(0, 5000))
def test_the_shares_are_even_and_add_up(exposures, spare):
    shares = [share_of_steps(exposures + spare, n, exposures) for n in range(1, exposures + 1)]
    assert sum(shares) == exposures + spare
    assert max(shares) - min(shares) <= 1


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ({"like": SDFNET}, [3, 7]),
        ({"like": SDFNET, "schedule": "batch"}, [7]),
        ({"like": SDFNET, "method": "gdumb", "exemplars": 2}, [3, 7]),
        ({"like": SDFNET, "recipe": {"epochs": 2}}, [2, 4]),
        ({"like": "classifier-single-gdumb-4", "recipe": {"steps": 7}}, [3, 7]),
        ({"like": "classifier-single-e2eil-4", "recipe": {"steps": 7}}, [3, 7]),
    ],
)
def test_every_method_takes_the_steps_of_its_recipe(boxes, declared, expected):
    plan = boxes.built(sdfnet={"steps": 7}, runs={"mine": declared})
    run_seed = plan.run_seed(plan.runs["mine"], 0)
    if run_seed.image_set:
        build_image_set(plan, run_seed.image_set, 1)
    trainer, taken = start_trainer(plan, run_seed, 1), []
    for _ in trainer.exposures:
        trainer.advance()
        taken.append(trainer.steps)
    assert taken == expected


def test_epochs_that_are_laid_over_steps_take_their_place():
    preset = {"sdfnet": {"epochs": 5, "steps": 100}}
    assert overlay(preset, {"sdfnet": {"epochs": 9}}) == {"sdfnet": {"epochs": 9, "steps": None}}
    assert overlay(preset, {"sdfnet": {"epochs": 9, "steps": 7}})["sdfnet"]["steps"] == 7
    assert overlay(preset, {"sdfnet": {"width": 8}})["sdfnet"]["steps"] == 100


def test_repeated_exposures_take_the_steps_unless_their_epochs_are_given(boxes):
    def duration(repeated, **sdfnet):
        plan = boxes.plan(sdfnet=sdfnet, shape_experiments={"repeated_epochs": repeated})
        recipe = plan.runs["sdfnet-vc-2.5d-repeated"].recipe
        return recipe.steps or f"{recipe.epochs} epochs"

    assert duration(None, steps=7) == 7
    assert duration(3, steps=7) == "3 epochs"
    assert duration(None, epochs=9) == "100 epochs"


def test_files_are_named_by_the_steps_that_each_exposure_takes(boxes):
    def names(**sdfnet):
        plan = boxes.plan(sdfnet=sdfnet)
        run_seed = plan.run_seed(plan.runs[SDFNET], 0)
        return [run_seed.name, *lineage(plan, run_seed)]

    def shared(one, other):
        return [a == b for a, b in zip(one, other, strict=True)]

    assert names(steps=6, epochs=1) == names(steps=6, epochs=2)
    assert shared(names(steps=6), names(steps=7)) == [False, True, True, False]
    assert shared(names(steps=6), names(steps=8)) == [False, True, False, False]
