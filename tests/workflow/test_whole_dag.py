"""What `snakemake figures` leaves under the test preset, and what it redoes after a change."""

import csv
import re
import shutil
import zipfile
from collections import defaultdict
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from PIL import Image

from pipeline import ShapeDataset, load_mesh, signed_distance
from pipeline.errors import UserError
from pipeline.experiments.claims import paper_claims
from pipeline.geometry.camera import back_project
from pipeline.report.findings import findings
from pipeline.store.atomic import write_text
from pipeline.store.checkpoints import load_checkpoint
from pipeline.workflow.jobs.stored import StoredResults
from pipeline.workflow.plan.study import Study

FIGURES = "2 3a 3b 3c 3d 4 5 7 8 9 10 11 12 13 14 15 16 18"


@pytest.fixture
def results(study_folder):
    return study_folder / "results" / "test"


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def planned(output):
    """Job counts by rule, from a dry run."""
    table = output.partition("Job stats:")[2].partition("total")[0]
    counts = re.findall(r"^([\w-]+) +(\d+)$", table, re.MULTILINE)
    return {rule: int(count) for rule, count in counts}


@pytest.mark.parametrize("number", FIGURES.split())
def test_each_figure_is_drawn_with_its_numbers(results, number):
    stem = results / "figures" / f"fig{number}"
    assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert np.ptp(Image.open(stem.with_suffix(".png")).convert("HSV").getchannel("S")) > 100
    assert len(rows(stem.with_suffix(".csv"))) >= 2


def test_tables_set_published_numbers_beside_ours(results):
    table2, table3, probe = (
        rows(results / f"figures/{n}.csv") for n in ("table2", "table3", "probe")
    )
    assert [row["bwt_published"] for row in table2] == ["-0.003", "-0.123", "-0.136", "-0.22"]
    assert all(0 < float(row["shift"]) < 1 for row in table2)
    assert [table3[-1][column] for column in ("train", "val", "test")] == ["12", "4", "4"]
    assert [bool(row["accuracy"]) for row in probe] == [True, True, False]
    assert (
        "built-in corpus (20 objects). Preset: test" in (results / "figures/table2.tex").read_text()
    )


def test_the_summary_and_the_figure_follow_from_the_scores(results, plan_for):
    plan, run = plan_for(), "sdfnet-vc-2.5d-single"
    first, second = plan.run_seed(plan.runs[run], 0).exposures
    scores, tables = defaultdict(dict), rows(results / "scores.csv")
    assert list(tables[0]) == ["run", "seed", "exposure", "class", "metric", "value", "n"]
    for row in tables:
        if (row["run"], row["metric"]) == (run, "fscore@1"):
            scores[int(row["exposure"])][row["class"]] = float(row["value"])
    expected = {
        "final": np.mean(list(scores[2].values())),
        "bwt": np.mean([scores[2][name] - scores[1][name] for name in first]),
        "fwt": np.mean([scores[1][name] - scores[0][name] for name in second]),
    }
    summary = {(row["run"], row["metric"]): row for row in rows(results / "summary.csv")}
    found = {key: float(summary[run, "fscore@1"][key]) for key in expected}
    assert found == pytest.approx(expected, abs=1e-5)
    assert summary["sdfnet-vc-2.5d-batch", "fscore@1"]["bwt"] == ""
    on_request = {name for name in plan.runs if re.fullmatch(r"pixelsdf-.*(?<!single)", name)}
    assert {run for run, _ in summary} == plan.runs.keys() - on_request
    curve = [float(row["mean"]) for row in rows(results / "figures/fig3a.csv") if row["run"] == run]
    assert curve == pytest.approx(
        [np.mean([scores[1][n] for n in first]), found["final"]], abs=1e-5
    )


def test_every_job_has_a_log(results, plan_for):
    logs = [path.read_text() for path in (results / "logs").rglob("*.log")]
    assert len(logs) > 2 * len(plan_for().runs)
    assert all(text.rstrip().endswith("Done") for text in logs)


def test_stored_depth_and_normals_agree_with_the_sdf_in_the_stored_pose(results, plan_for):
    plan, dataset = plan_for(), ShapeDataset(results, "test", points=512)
    assert len(dataset) == 4 * 3
    for item in (dataset[index] for index in range(0, len(dataset), 3)):
        found = next(o for o in plan.study.corpus.objects if o.id == item["id"])
        mesh, pose, mask = (
            load_mesh(plan.mesh_path(found)),
            item["pose"].numpy(),
            item["silhouette"],
        )
        seen, normals = (
            back_project(item["depth"].numpy())[mask] @ pose,
            item["normals"][mask].numpy(),
        )
        queries = [seen, seen + 0.01 * normals @ pose, item["points"].numpy() @ pose]
        on, above, sampled = (signed_distance(mesh, points) for points in queries)
        assert np.median(np.abs(on)) < 1e-4
        assert np.median(above - on) == pytest.approx(0.01, abs=2e-4)
        assert np.median(np.abs(sampled - item["sdf"].numpy())) < 1e-4
        assert ((item["rgba"][..., 3] > 127) != mask).float().mean() < 0.03


def test_a_shard_holds_its_poses_and_intrinsics(results, plan_for):
    with h5py.File(
        results / plan_for().datasets.index.shards["rgb"]["car"][0], locking=False
    ) as file:
        assert file["poses"].shape == (5, 3, 3, 3)
        assert file.attrs["intrinsics"].tolist() == [[50, 0, 16], [0, 50, 16], [0, 0, 1]]


def test_a_deleted_shard_reruns_nothing_that_snakemake_has_a_record_of(
    study_folder, snakemake, plan_for
):
    plan = plan_for()
    shard = plan.root / plan.datasets.index.shards["sketch"]["car"][0]
    hidden = shard.rename(study_folder / "hidden")
    try:
        assert "train" not in planned(snakemake(study_folder, "-n", "dataset", "fig3a"))
    finally:
        hidden.rename(shard)


def test_a_second_call_does_nothing(study_folder, snakemake):
    for target in ("figures", "fig3a", "report"):
        assert "Nothing to be done" in snakemake(study_folder, target)


def test_a_learning_rate_reruns_no_rendering_or_sdf_job(study_folder, snakemake):
    jobs = planned(snakemake(study_folder, "-n", "fig3a", sdfnet="{learning_rate: 1e-3}"))
    assert jobs == {"train": 7, "evaluate": 7, "draw_fig3a": 1, "score_tables": 1, "fig3a": 1}


def test_a_threshold_only_scores_and_a_seed_only_adds(study_folder, snakemake):
    jobs = planned(snakemake(study_folder, "-n", "fig3a", scoring="{thresholds: [3]}"))
    assert (jobs["evaluate"], "train" in jobs) == (7, False)
    assert planned(snakemake(study_folder, "-n", "fig3a", seeds=2))["train"] == 7


def test_a_figure_from_sketches_waits_for_no_rgb(tmp_path, snakemake):
    jobs = planned(snakemake(tmp_path, "-n", "fig4"))
    assert (jobs["train"], jobs["sketch_views"], "rgb_views" in jobs) == (1, 4, False)


def test_a_moved_and_pruned_cache_is_kept(results, tmp_path, snakemake):
    shutil.copytree(results, tmp_path / "moved", copy_function=shutil.copy)
    for checkpoint in (tmp_path / "moved").rglob("*.pt"):
        checkpoint.unlink()
    jobs = planned(snakemake(tmp_path, "-n", results="moved"))
    assert set(jobs) <= {"write_report", "figures"}


def test_a_job_per_exposure_gives_the_same_weights_and_a_setting_can_be_undone(
    results, tmp_path, snakemake, plan_for
):
    copy, plan = shutil.copytree(results, tmp_path / "copy"), plan_for()
    run_seed = plan.run_seed(plan.runs["sdfnet-vc-2.5d-single"], 0)
    shutil.rmtree(copy / run_seed.folder)
    split = "{exposures_per_job: 1}"
    output = snakemake(tmp_path, "--verbose", "fig4", results="copy", sdfnet=split)
    assert planned(output)["train"] == 2
    chained, whole = (load_checkpoint(root / run_seed.checkpoint(2)) for root in (copy, results))
    torch.testing.assert_close(chained["network"], whole["network"], atol=0, rtol=0)

    figure = (results / "figures/fig4.csv").read_text()
    snakemake(tmp_path, "fig4", results="copy", sdfnet="{epochs: 1}")
    assert (copy / "figures/fig4.csv").read_text() != figure
    shutil.rmtree(tmp_path / ".snakemake")
    output = snakemake(tmp_path, "fig4", results="copy", sdfnet="{exposures_per_job: 1}")
    assert "Nothing to be done" in output
    assert (copy / "figures/fig4.csv").read_text() == figure


def test_a_deleted_shard_is_rebuilt_and_retrains_nothing(results, tmp_path, snakemake, plan_for):
    copy = shutil.copytree(results, tmp_path / "copy")
    (copy / plan_for().datasets.index.shards["sdf"]["car"][0]).unlink()
    jobs = planned(snakemake(tmp_path, "-n", "dataset", results="copy"))
    assert jobs == {"sdf_samples": 1, "list_objects": 1, "dataset": 1}
    jobs = planned(snakemake(tmp_path, "-n", "dataset", "figures", results="copy"))
    assert jobs["sdf_samples"] == 1
    assert not jobs.keys() & {"train", "evaluate", "analyse"}


@pytest.mark.parametrize(
    ("target", "change"),
    [("probe", {"renders": 1}), ("fig18", {"renders": 1}), ("fig5", {"held_out_objects": 1})],
)
def test_what_is_scored_is_part_of_a_figures_name(plan_for, target, change):
    before, after = (
        plan.figure_inputs(plan.study.figures[target])
        for plan in (plan_for(), plan_for(scoring=change))
    )
    assert before[-1] != after[-1]


def test_a_bad_setting_stops_before_any_job(tmp_path, snakemake):
    output = snakemake(tmp_path, "figures", ok=False, seed=3)
    _, error = output.splitlines()  # Snakemake first names its profile
    assert error == "Error: config: unknown key 'seed'; the nearest valid one is 'seeds'"
    assert not (tmp_path / "results").exists()


def test_claims_and_context_agree_with_the_summary(results):
    summary = {(row["run"], row["metric"]): row for row in rows(results / "summary.csv")}
    claims = rows(results / "claims.csv")
    assert [row["claim"] for row in claims if not row["value"]] == ["proxy-above-imagenet"]
    for claim in (claim for claim in claims if claim["value"]):
        first, *others = (summary.get((run, claim["metric"])) for run in claim["runs"].split())
        if claim["statistic"] == "backward transfer":
            assert float(claim["value"]) == pytest.approx(float(first["bwt"]), abs=1e-5)
        elif claim["statistic"].startswith("lead"):
            lead = float(first["final"]) - max(float(other["final"]) for other in others)
            assert float(claim["value"]) == pytest.approx(lead, abs=1e-5)
    context = [row for row in rows(results / "context.csv") if row["classes"] == "seen"]
    marks = "empty", "depth_accuracy", "normal_accuracy"
    assert {row["run"] for row in context} == {run for run, metric in summary if metric in marks}
    for row in context:
        assert row["final"] == summary[row["run"], row["metric"]]["final"]
        assert row["metric"] != "fscore@1" or (row["ceiling"] and row["retrieval"])
        assert row["metric"] != "fscore@1" or bool(row["visible"]) != ("-rgb-" in row["run"])
        assert bool(row["constant"]) == row["metric"].endswith("_accuracy")


def test_object_centred_claims_get_no_verdict_on_meshes_that_may_be_unaligned(
    plan_for, monkeypatch
):
    def withheld():
        plan = plan_for()
        figures = plan.study.figures
        found = findings(paper_claims(figures), list(figures.values()), StoredResults(plan))
        return {claim.name for claim in found if found[claim].cause == "alignment unknown"}

    assert not withheld()
    monkeypatch.setattr(Study, "corpus_is_aligned", False)
    assert withheld() == {
        *("no-forgetting-2.5d-oc", "vc-above-oc-single", "vc-above-oc-repeated"),
        *("shift-bwt", "shift-fwt"),
    }


def test_a_report_covers_the_figures_that_are_asked_for_or_else_all(tmp_path, snakemake):
    jobs = planned(snakemake(tmp_path, "-n", "fig8", "report", seeds=3))
    assert (jobs["train"], jobs["analyse"], "rgb_views" in jobs) == (9, 3, False)
    assert sum(rule.startswith("draw_") for rule in jobs) == 1
    assert sum(r.startswith("draw_") for r in planned(snakemake(tmp_path, "-n", "report"))) == 24


def test_a_report_follows_the_settings_and_leaves_out_stale_figures(study_folder, snakemake):
    jobs = planned(snakemake(study_folder, "-n", "report", sdfnet="{epochs: 1}"))
    assert jobs == {"score_tables": 1, "write_report": 1, "report": 1}


def test_snakemakes_own_report_holds_the_figures(study_folder, tmp_path, snakemake):
    snakemake(study_folder, "figures", "--report", tmp_path / "report.zip")
    names = {Path(name).name for name in zipfile.ZipFile(tmp_path / "report.zip").namelist()}
    assert {"fig3a.png", "table2.tex", "claims.csv"} <= names


def test_a_damaged_analysis_is_named(plan_for, tmp_path):
    plan = plan_for(results=tmp_path)
    (analysis,) = plan.study.figures["probe"].analyses
    write_text(tmp_path / plan.analysis_file(analysis, 0), '{"shape": 0.')
    with pytest.raises(UserError, match=r"probe-.*\.json is damaged"):
        StoredResults(plan).analysis(analysis)
