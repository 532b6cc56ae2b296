"""From checkpoints to tables: a user's metrics, comparisons, and another codebase's predictions."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import trimesh
from typer.testing import CliRunner

from pipeline import UserError, load_scores, predict
from pipeline.cli import app
from pipeline.store.analyses import read_analysis
from pipeline.store.progress import progress_folder
from pipeline.workflow.jobs import context
from pipeline.workflow.jobs.runner import run_job

RUN, POINTS = "sdfnet-vc-2.5d-single", "sdfnet-vc-points-single"
LABEL = "[My] 100% a_b & $c$ {#} \\ ~^"
MODULE = """
import numpy as np
from scipy.spatial import KDTree


def within(prediction, truth):
    side = np.ptp(truth.points, axis=0).max()
    pairs = (prediction, truth), (truth, prediction)
    p, r = ((KDTree(b.points).query(a.points)[0] <= 0.1 * side).mean() for a, b in pairs)
    return 2 * p * r / (p + r or 1)


def faces(prediction, truth):
    return len(prediction.mesh.faces if prediction.mesh else ())
"""
OWN = {
    "metrics": {
        "within": {"function": "my_scores:within", "better": "higher", "range": [0, 1]},
        "faces": "my_scores:faces",
    },
    "figures": {"mine": {"metrics": ["chamfer", "within"], "curves": {"A": RUN, LABEL: POINTS}}},
    "sdfnet": {"epochs": 40},
    "pointnet": {"epochs": 40},
}


@pytest.fixture(scope="module")
def trained(first_boxes, tmp_path_factory):
    boxes = type(first_boxes)(
        shutil.copytree(first_boxes.folder, tmp_path_factory.mktemp("a") / "b")
    )
    (boxes.folder / "my_scores.py").write_text(MODULE)
    boxes.config |= OWN
    (boxes.folder / "config.yaml").write_text(json.dumps(boxes.config, default=str))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(boxes.folder)
        plan = boxes.plan()
        for run_seed in plan.run_seeds([plan.runs[RUN], plan.runs[POINTS]]):
            boxes.job("train", plan, run_seed, 2)
            boxes.job("evaluate", plan, run_seed, 2)
        run_job(plan, "figure", plan.figure_stamp(plan.study.figures["mine"]), 1, figure="mine")
        run_job(plan, "scores", plan.tables_stamp, 1)
        yield boxes


def cshapes(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def by_metric(folder, run):
    table = load_scores(folder).query("run == @run")
    return table.pivot(index=["exposure", "class"], columns="metric", values="value")


def test_a_users_metric_sees_the_points_that_the_built_in_ones_do(trained):
    scores = by_metric(trained.folder / "results", RUN)
    assert scores["within"].max() > 0.3
    np.testing.assert_allclose(scores["within"], scores["fscore@10"], atol=1e-3)
    assert (scores["faces"].isna() == scores["empty"].astype(bool)).all()
    assert scores["chamfer"].notna().all()  # since a figure plots it


def test_metrics_rescore_and_scaling_only_redraws(trained):
    def names(run=RUN, **changes):
        plan = trained.plan(**changes)
        run_seed = plan.run_seed(plan.runs[run], 0)
        return run_seed.all_checkpoints, run_seed.all_scores

    checkpoints, scores = names()
    fewer = {"within": OWN["metrics"]["within"]}
    assert names(metrics=fewer)[0] == checkpoints and names(metrics=fewer)[1] != scores
    for other in ("uresnet-depth-core", "classifier-single-fine-tuning"):
        assert names(other, metrics=fewer) == names(other)
    relabelled = OWN["metrics"] | {"faces": {"function": "my_scores:faces", "label": "Faces"}}
    assert names(metrics=relabelled) == names(scoring={"scaling": "own"}) == (checkpoints, scores)
    for scaling, metric in (("own", "published_fscore@1"), ("truth", "fscore@1")):
        assert (
            trained.plan(scoring={"scaling": scaling}).study.figures["fig3a"].panels[0].metric
            == metric
        )

    module = trained.folder / "my_scores.py"
    module.write_text(MODULE.replace("0.1", "0.2"))
    edited = names()
    module.write_text(MODULE)
    assert edited[0] == checkpoints and edited[1] != scores


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ({"within": "my_scores:withn"}, "metrics.within.*nearest valid one is 'within'"),
        ({"chamfer": "my_scores:faces"}, "'chamfer' is built in"),
        ({"within": {"function": "my_scores:within", "of": "depth"}}, "has no 'within'"),
        ({"within": {"function": "my_scores:within", "range": [1, 0]}}, "least value to the"),
    ],
)
def test_a_bad_metric_is_named_before_any_job(trained, metrics, message):
    with pytest.raises(UserError, match=message):
        trained.plan(metrics=metrics)


def test_a_figures_table_agrees_with_the_summary_and_with_compare(trained, tmp_path):
    results = trained.folder / "results"
    table = pd.read_csv(results / "figures/mine-table.csv").set_index(["run", "metric"])
    summary = pd.read_csv(results / "summary.csv").set_index(["run", "metric"])
    columns = ["final", "bwt", "fwt", "average", "forgetting"]
    assert table[columns].notna().all(axis=None)
    np.testing.assert_allclose(table[columns], summary.loc[table.index, columns], atol=1e-5)
    finals = table["final"].xs("chamfer", level="metric")
    difference = table.loc[(POINTS, "chamfer"), "final_difference"]
    assert difference == pytest.approx(finals[POINTS] - finals[RUN], abs=1e-5)

    options = "--metric", "chamfer", "--metric", "within", "-o", tmp_path / "a.csv"
    shown = cshapes("compare", RUN, POINTS, *options, "--config", "seeds=1", "preset=test")
    assert f"{finals[RUN]:.3f} [" in shown and "lower is better" in shown
    again = pd.read_csv(tmp_path / "a.csv").set_index(["run", "metric"])
    pd.testing.assert_frame_equal(*(t.drop(columns=["curve", "versus"]) for t in (again, table)))


def test_the_table_compiles_with_its_label_as_it_was_typed(trained, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("there is no pdflatex on PATH")
    shutil.copy(trained.folder / "results/figures/mine.tex", tmp_path)
    body = r"\usepackage{booktabs}\begin{document}\showoutput\input{mine}\end{document}"
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}" + body)
    command = ["pdflatex", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-1000:]
    glyphs = [line.split()[-1] for line in done.stdout.splitlines() if "\\OT1/cmr/m/n/9 " in line]
    assert "[My]100%ab&" in "".join(glyphs)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sdfnet-vc-2.5d-singel"], f"nearest valid one is '{RUN}'"),
        ([RUN, "--config", "seeds=2"], f"seed 1 of {RUN} is not finished"),
        ([RUN, "--metric", "iou"], "has no 'iou', only chamfer"),
        ([RUN, "-o", "a.txt"], r"\.csv or \.tex"),
    ],
)
def test_compare_names_what_is_wrong(trained, words, message):
    with pytest.raises(UserError, match=message):
        cshapes("compare", *words)


def predicted(boxes, folder, run):
    """As another codebase would, knowing only what the export says."""
    cshapes("export", folder, "--run", run)
    plan, meshing = boxes.plan(), json.loads((folder / "export.json").read_text())["meshing"]
    for row in csv.DictReader((folder / "predictions.csv").read_text().splitlines()):
        checkpoint = plan.root / plan.run_seed(plan.runs[run], 0).checkpoint(int(row["exposure"]))
        (path := folder / row["prediction"]).parent.mkdir(parents=True, exist_ok=True)
        try:
            predict(checkpoint, folder / row["input"], **meshing).export(path)
        except UserError as error:
            assert "prediction is empty" in str(error)
            path.touch()
    return folder


@pytest.mark.parametrize("run", [RUN, POINTS])
def test_exporting_predicting_and_scoring_gives_the_workflows_numbers(trained, tmp_path, run):
    folder = predicted(trained, tmp_path / "theirs", run)
    assert not {"sdf", "points"} & set(np.load(next(folder.glob("inputs/*.npz"))))
    assert "FS@1 (truth's scale)" in cshapes("score", folder)
    ours = by_metric(trained.folder / "results", run)
    pd.testing.assert_frame_equal(by_metric(folder, "theirs"), ours, atol=1e-3)


def test_a_folder_is_scored_whole_or_not_at_all(trained, tmp_path):
    folder = predicted(trained, tmp_path / "theirs", RUN)
    with pytest.raises(UserError, match="exported with other settings"):
        cshapes("score", folder, "--config", "scoring={split: val}")
    with pytest.raises(UserError, match="export of other inputs"):
        cshapes("export", folder, "--run", POINTS)
    with pytest.raises(UserError, match="holds other files"):
        cshapes("export", tmp_path)
    (lost := next(folder.glob("predictions/seed0/exposure1/*tiles*"))).unlink()
    with pytest.raises(UserError, match=f"^the prediction {lost} is missing; [^\n]*$"):
        cshapes("score", folder)
    assert not (folder / "scores.csv").exists()

    for number in (0, 1):
        shutil.rmtree(folder / f"predictions/seed0/exposure{number}")
    cshapes("score", folder)
    row = pd.read_csv(folder / "summary.csv").set_index("metric").loc["fscore@10"]
    final = by_metric(trained.folder / "results", RUN).loc[2, "fscore@10"].mean()
    assert row["final"] == pytest.approx(final, abs=1e-3)
    assert row[["bwt", "fwt", "average", "forgetting"]].isna().all()


def test_point_clouds_and_empty_shapes_are_scored_and_a_damaged_file_is_named(trained, tmp_path):
    cshapes("export", tmp_path, "--run", POINTS)
    rows = pd.read_csv(tmp_path / "predictions.csv").query("exposure == 2")
    first, second = (tmp_path / path for path in rows["prediction"])
    first.parent.mkdir(parents=True)
    trimesh.PointCloud(np.load(tmp_path / rows["input"].iloc[0])["cloud"]).export(first)
    trimesh.Trimesh().export(second)
    cshapes("score", tmp_path)
    scores = by_metric(tmp_path, tmp_path.name)
    assert (list(scores["empty"]), list(scores["fscore@20"] > 0.9)) == ([0, 1], [True, False])
    assert "volume_iou" not in scores
    second.write_text("not a mesh")
    with pytest.raises(UserError, match=second.name):
        cshapes("score", tmp_path)


@pytest.mark.parametrize(
    ("kind", "steps"), [("retrieval", ["nearest", "surface_scores"]), ("ceiling", ["score_shape"])]
)
def test_an_interrupted_baseline_repeats_no_finished_part(boxes, monkeypatch, kind, steps):
    plan = boxes.plan()
    (analysis,) = (a for a in plan.context[plan.runs[RUN]] if a.kind == kind)
    output = plan.analysis_file(analysis, 0)
    run_job(plan, "analyse", output, 1)
    unbroken, calls = read_analysis(plan.root / output), []
    (plan.root / output).unlink()

    def failing_every_other_time(step):
        def call(*arguments, **options):
            calls.append(step)
            if len(calls) % 2 == 0:
                raise KeyboardInterrupt
            return step(*arguments, **options)

        return call

    for name in ("SEARCHED_AT_ONCE", "SCORED_AT_ONCE"):
        monkeypatch.setattr(context, name, 1)
    for name in steps:
        monkeypatch.setattr(context, name, failing_every_other_time(getattr(context, name)))
    parts = {"retrieval": 4 + 2, "ceiling": 2}[kind]  # training objects and test objects
    for _ in range(parts - 1):
        with pytest.raises(KeyboardInterrupt):
            run_job(plan, "analyse", output, 1)
    run_job(plan, "analyse", output, 1)
    assert read_analysis(plan.root / output) == unbroken
    assert not progress_folder(plan.root, output).exists()
