"""Sweeps, and runs that are like one another."""

from pathlib import Path

import pytest

ER = "runs: {er: {like: SDFNET, method: er, sweep: %s}}"


def own_runs(made):
    return {
        run.name: run for name in made.study.settings.runs for run in made.study.own.named(name)
    }


def test_each_combination_is_a_run_and_a_figure_shows_them_all(plan):
    sweep = "{exemplars: [20, 100], recipe.learning_rate: [1e-3, 0.01]}"
    curves = {"ER": "er", "One": "er-exemplars-20-learning_rate-0.01"}
    made = plan(ER % sweep, figures={"f": {"curves": curves}})
    runs = own_runs(made)
    assert {name: (r.exemplars, r.recipe.learning_rate) for name, r in runs.items()} == {
        f"er-exemplars-{size}-learning_rate-{rate}": (size, rate)
        for size in (20, 100)
        for rate in (0.001, 0.01)
    }
    first, *_, one = curves = made.study.figures["f"].panels[0].curves
    assert first.run.swept == (("exemplars", 20), ("recipe.learning_rate", 0.001))
    assert (first.label, one.label) == ("ER, exemplars 20, learning_rate 0.001", "One")
    assert [curve.run for curve in curves[:4]] == list(runs.values())


def test_more_values_and_other_spellings_retrain_nothing(plan):
    def folders(sweep):
        made = plan(ER % sweep)
        return {run_seed.folder for run_seed in made.run_seeds(own_runs(made).values())}

    before = folders("{exemplars: [20], options.replay: [1, 0.5]}")
    after = folders("{options: {replay: [2, 5e-1, 1.0, 1]}, exemplars: [4, '20']}")
    assert before < after
    assert len(after) == 6


def test_swept_methods_each_take_what_is_theirs(plan):
    Path("mine.py").write_text("class Mine:\n    option = 'share'")
    runs = own_runs(
        plan("""
        runs:
          m:
            like: SDFNET
            exemplars: 4
            options: {alpha: 0.3, strength: 2, share: 1}
            sweep: {method: [der++, si, 'mine:Mine']}
        """)
    )
    assert {name: (run.exemplars, run.options) for name, run in runs.items()} == {
        "m-der++": (4, {"alpha": 0.3}),
        "m-si": (0, {"strength": 2}),
        "m-mine-Mine": (4, {"share": 1}),
    }


def test_a_method_runs_once_however_many_values_of_anothers_key_are_swept(plan):
    made = plan("""
        runs:
          m:
            like: SDFNET
            schedule: {sizes: [3, 1]}
            sweep: {method: [fine-tuning, er, ewc], exemplars: [2, 4], options.strength: [1, 5]}
    """)
    assert [curve.label for curve in made.study.figures["m"].panels[0].curves] == [
        "Batch",
        "m, fine-tuning",
        *("m, er, exemplars 2", "m, er, exemplars 4", "m, ewc, strength 1", "m, ewc, strength 5"),
    ]


def test_a_schedule_that_builds_on_a_sweep_of_orders_is_swept_too(plan):
    made = plan("""
        runs:
          orders: {like: SDFNET, sweep: {schedule: [[car, chair], [chair, car]]}}
          blurred: {like: orders, schedule: stream}
          other: {like: orders, schedule: [table]}
    """)
    assert [len(made.study.own.named(name)) for name in ("blurred", "other")] == [2, 1]


def test_an_encoder_can_be_swept_and_its_weights_are_fetched(plan):
    made = plan("""
        runs:
          a:
            like: RGB
            method: EWC
            recipe: {encoder.frozen: true, encoder: {input_size: 64}}
            sweep: {recipe.encoder.weights: [null, timm/resnet18.a1_in1k]}
    """)
    encoders = [run.encoder for run in own_runs(made).values()]
    assert [(e.weights, e.frozen, e.input_size) for e in encoders] == [
        (None, True, 64),
        ("timm/resnet18.a1_in1k", True, 64),
    ]
    assert list(made.datasets.weights) == ["timm/resnet18.a1_in1k"]


def test_schedules_of_any_length_get_names_that_fit_a_file(plan):
    long = ", ".join(["[car, chair]"] * 40)
    sweep = f"[{{sizes: [3, 1]}}, [[car], [chair]], [[car, chair]], [{long}], [{long}, car]]"
    runs = own_runs(plan(f"runs: {{a: {{like: SDFNET, sweep: {{schedule: {sweep}}}}}}}"))
    assert next(iter(runs)) == "a-schedule-sizes-3-1"
    assert len(runs) == 5
    assert max(map(len, runs)) < 50


def test_like_may_name_a_later_run_a_sweep_or_one_of_its_runs(plan):
    made = plan("""
        runs:
          one: {like: er-exemplars-4, recipe: {epochs: 1}}
          agem: {like: er, method: agem}
          small: {like: er, exemplars: 1}
          si: {like: ewc, method: si}
          er: {like: ewc, method: er, sweep: {exemplars: [2, 4]}}
          ewc: {like: SDFNET, method: ewc, options: {strength: 7}, schedule: [car, chair]}
          lwf: {like: one, method: lwf}
    """)
    runs = own_runs(made)
    assert {name: (run.method, run.exemplars) for name, run in runs.items()} == {
        "one": ("er", 4),
        "agem-exemplars-2": ("agem", 2),
        "agem-exemplars-4": ("agem", 4),
        "small": ("er", 1),
        "si": ("si", 0),
        "er-exemplars-2": ("er", 2),
        "er-exemplars-4": ("er", 4),
        "ewc": ("ewc", 0),
        "lwf": ("lwf", 0),
    }
    assert [name for name, run in runs.items() if run.options] == ["ewc"]
    assert len({run.schedule for run in runs.values()}) == 1


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (ER % {f"options.{key}": [*range(999)] for key in "abc"}, "997,002,999"),
        (ER % "{exemplars: []}", "runs.er: sweep: exemplars: give a list"),
        (ER % "{exemplars: 4}", "give a list"),
        (ER % "{learning_rate: [1]}", "written recipe.NAME"),
        (ER % "{seed: [1, 2]}", "`seeds`"),
        (ER % "{exemplars: [4, many]}", "not 'many'"),
        (ER % "{exemplars: [4, 0]}", "runs.er: exemplars 0: the method er needs exemplars"),
        (ER % "{exemplars: [4], recipe.epoch: [1]}", "nearest valid one is 'epochs'"),
        (ER % "{exemplars: [4], options.alpha: [1]}", "er has no 'alpha', only replay"),
        (ER % "{exemplars: [4], options.replay: [-1]}", "options: replay: Input should be"),
        ("runs: {a: {like: b}, b: {like: c}, c: {like: b}}", "runs.b: b is like c is like b"),
        ("runs: {a: {like: SDFNET, method: ewc, exemplars: 4}}", "ewc keeps no exemplars"),
        (
            "runs: {a: {like: SDFNET, sweep: {method: [si]}}, a-SI: {like: SDFNET}}",
            "the name 'a-si' is taken",
        ),
    ],
    ids=lambda text: text[-30:],
)
def test_a_bad_sweep_or_method_is_named_in_one_line(refusal, config, message):
    assert message in refusal(config)
