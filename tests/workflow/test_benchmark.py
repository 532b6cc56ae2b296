"""The target `benchmark`, by real commands on a few boxes."""

import shutil

import pytest

from pipeline.learning.score_sheet import ScoreSheet
from pipeline.learning.trainer import Trainer
from pipeline.store.analyses import write_analysis
from pipeline.store.scores import read_scores
from pipeline.workflow.jobs.runner import run_job


def test_the_benchmark_trains_only_what_it_needs_and_tables_it(workshop, monkeypatch):
    monkeypatch.chdir(workshop.folder)
    for name, depth in (("bars", 0.3), ("tiles", 0.8)):
        workshop.box(f"{name}/val/{name}2", 0.35, depth)
    compared = {"models": "sdfnet", "methods": "lwf", "sweep": [1, 10], "seeds": 1}
    settings = {"sdfnet": {"steps": 4, "learning_rate": 0.05}, "benchmark": compared}
    workshop.configure(**settings)
    jobs = workshop.jobs("benchmark")
    assert (jobs["train"], jobs["evaluate"], jobs["benchmark_seed"]) == (1, 1, 1)

    # The second seed follows the first one's validation scores, whatever they are.
    (first,) = workshop.plan().benchmark.by_contender["sdfnet-lwf"]
    write_analysis(workshop.results / first.choice, [(1.0, 0.2), (10.0, 0.3)])
    compared["seeds"] = 2
    workshop.configure(**settings)
    assert workshop.jobs("benchmark")["benchmark_seed"] == 1
    trained = (workshop.results / "cache" / "runs").glob("benchmark-*")
    assert sorted(folder.name.rpartition("-")[0] for folder in trained) == [
        f"benchmark-sdfnet-lwf-{end}" for end in ("1-seed0", "10-seed0", "10-seed1")
    ]

    items, results = read_scores(workshop.results / first.scores[0])
    assert [item.id for item in items] == ["bars1", "tiles1"]
    assert [(scores.exposure, scores.blind) for scores in results] == [(1, {}), (2, {})]
    reference, lwf = rows = workshop.rows("figures/benchmark.csv")
    assert [(row["run"], row["seeds"], row["steps"]) for row in rows] == [
        ("sdfnet-vc-2.5d-single", "2", "4"),
        ("benchmark-sdfnet-lwf-10", "2", "4"),
    ]
    assert (float(lwf["strength"]), float(lwf["validation_x1"])) == (10, 0.2)
    gain = float(lwf["final"]) - float(reference["final"])
    assert float(lwf["final_difference"]) == pytest.approx(gain, abs=1e-5)
    assert all(float(row["cpu_seconds"]) > 0 and float(row["visible"]) > 0 for row in rows)

    # A job that is lost is done again from its checkpoints, and `clean` leaves those alone.
    workshop.cshapes("clean", "--delete")
    second = workshop.plan().benchmark.by_contender["sdfnet-lwf"][1]
    before = workshop.files(f"results/{second.candidates[10].folder}")
    shutil.rmtree(workshop.results / second.folder)
    assert workshop.jobs(f"results/{second.scores[0]}") == {"benchmark_seed": 1}
    assert workshop.files(f"results/{second.candidates[10].folder}") == before


def test_an_interrupted_sweep_goes_on_and_chooses_on_validation_objects(boxes, monkeypatch):
    compared = {"models": "sdfnet", "methods": "si", "sweep": [1, 10], "steps": 4}
    plan = boxes.plan(benchmark=compared)
    (job,) = plan.benchmark.by_contender["sdfnet-si"]
    events, advance, add = [], Trainer.advance, ScoreSheet.add

    def learning(trainer):
        events.append(trainer.task.run.options["strength"])
        if len(events) == 5:
            raise KeyboardInterrupt
        advance(trainer)

    def scoring(sheet, *arguments, **options):
        events.append(sheet.items[0].id)
        add(sheet, *arguments, **options)

    monkeypatch.setattr(Trainer, "advance", learning)
    monkeypatch.setattr(ScoreSheet, "add", scoring)
    with pytest.raises(KeyboardInterrupt):
        run_job(plan, "benchmark", job.outputs[0], 1)
    run_job(plan, "benchmark", job.outputs[0], 1)
    val, test = "bars2", "bars3"
    assert events == [100, 100, val, 1000, 1000, 1000, val, test, test]
