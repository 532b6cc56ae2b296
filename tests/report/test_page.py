"""A user's own figure on awkwardly named meshes, from the command to the browser."""

import csv
import itertools
import json
import shutil

import pytest
import trimesh
from playwright.sync_api import expect, sync_playwright

from pipeline.corpus.splits import split_by_id
from pipeline.store.analyses import read_analysis

CLASS = "<b>\"$x$' &amp; %{z} {{7}}"
TITLE = "</script><img src=missing.png onerror=alert(1)>"
LABEL = "_<i>$\\mine$"
RUN = "sdfnet-vc-2.5d-single"


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def ids(split):
    return (f"{n:03}" for n in itertools.count() if split_by_id(f"{n:03}") == split)


@pytest.fixture(scope="module")
def results(tmp_path_factory, snakemake):
    """Each class is a cube or a ball, stretched just enough for no object to be a duplicate."""
    folder = tmp_path_factory.mktemp("own")
    for name, shape in ((CLASS, trimesh.creation.box()), ("balls", trimesh.creation.icosphere(3))):
        (folder / "meshes" / name).mkdir(parents=True)
        chosen = [*itertools.islice(ids("train"), 2), next(ids("test"))]
        for id, stretch in zip(chosen, (0.996, 1.004, 1), strict=True):
            shape.copy().apply_scale((1, 1, stretch)).export(folder / "meshes" / name / f"{id}.obj")
    (folder / "meshes/balls/<flat>.obj").write_text("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n")
    config = {
        "meshes": "meshes",
        "sdf": {"surface_points": 50_000},
        "scoring": {"samples": 50_000},
        "shape_experiments": {"classes_per_exposure": 1},
        "figures": {"mine": {"title": TITLE, "curves": {LABEL: RUN}}},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    snakemake(folder, "mine", "report")
    return folder / "results/test"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        # Without a GPU, WebGL needs the software renderer.
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--enable-unsafe-swiftshader"]
        )


@pytest.fixture
def page(browser):
    """Fails its test at any error, dialog or request but that of the page itself."""
    page, faults = browser.new_page(viewport={"width": 1100, "height": 1100}), []
    page.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith("data:") or faults.append(r.url))
    yield page
    assert faults == [page.url.partition("#")[0]]
    page.close()


def test_only_the_claims_of_runs_that_exist_are_measured(results):
    claims = {row["claim"]: row for row in rows(results / "claims.csv")}
    (summary,) = (row for row in rows(results / "summary.csv") if row["metric"] == "fscore@1")
    measured = claims.pop("no-forgetting-2.5d")
    assert float(measured["value"]) == pytest.approx(float(summary["bwt"]), abs=1e-5)
    assert {(row["verdict"], row["reason"][:7]) for row in claims.values()} == {
        ("inconclusive", "not run")
    }


def test_the_ceiling_and_the_retrieval_score_what_these_shapes_must(results):
    def scores(kind):
        (path,) = results.glob(f"cache/analyses/{kind}-*.json")
        return {row["item"][0]: row for row in read_analysis(path)}

    ceiling, retrieval = scores("ceiling"), scores("retrieval")
    # A coarse grid follows a ball closely, and cuts off a cube's edges. A ball has no pose.
    assert ceiling["balls"]["scores"]["fscore@1"] > 0.97 > ceiling[CLASS]["scores"]["fscore@1"]
    assert ceiling[CLASS]["scores"]["fscore@5"] > 0.9
    assert retrieval["balls"]["scores"]["fscore@1"] > 0.97
    assert retrieval["balls"]["nearest"][0] == "balls"
    assert {split_by_id(row["nearest"][1]) for row in retrieval.values()} == {"train"}
    (row,) = (row for row in rows(results / "context.csv") if row["metric"] == "fscore@1")
    for kind, found in (("ceiling", ceiling), ("retrieval", retrieval)):
        mean = sum(each["scores"]["fscore@1"] for each in found.values()) / 2
        assert float(row[kind]) == pytest.approx(mean, abs=1e-5)


def test_text_stays_text_and_the_slider_changes_the_mesh(results, page):
    page.goto((results / "report.html").as_uri())
    expect(page.locator("#figure-mine h3")).to_have_text(f"mine {TITLE}")
    expect(page.locator(".context td").first).to_have_text(LABEL)
    page.get_by_text("Numbers").click()
    expect(page.locator("#figure-mine details td").nth(1)).to_have_text(LABEL)
    expect(page.locator(".sheet b").first).to_have_text(CLASS)
    expect(page.locator("#skipped td").nth(1)).to_have_text("<flat>")

    page.locator("#figure-mine .chips a").click()
    expect(page.locator("#caption")).to_contain_text("Exposure 2")
    assert set(page.locator("#heat .ytick").all_text_contents()) >= {CLASS, "balls"}
    drawn = "document.getElementById('shapes').data.map((trace) => trace.x)"
    (mesh, truth), picture = page.evaluate(drawn), page.locator("#shapes").screenshot()
    page.locator("#exposure").fill("1")
    expect(page.locator("#caption")).to_contain_text("Exposure 1")
    earlier, same_truth = page.evaluate(drawn)
    assert earlier != mesh and same_truth == truth
    assert page.locator("#shapes").screenshot() != picture


def test_the_whole_study_shows_every_figure_and_plots_every_kind_of_run(study_folder, page):
    results = study_folder / "results/test"
    page.goto((results / "report.html").as_uri())
    assert page.locator("article").count() == len(list(results.glob("figures/*.csv")))
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
    page.locator("a[data-run=autoencoder-vc-points-single]").click()
    expect(page.locator("#shapes canvas")).to_have_count(2)
    assert page.evaluate("document.getElementById('shapes').data[0].type") == "scatter3d"
    page.select_option("#run", "classifier-single-fine-tuning")
    expect(page.locator("#metric")).to_have_text("Accuracy")
    expect(page.locator("#viewer")).to_be_hidden()
