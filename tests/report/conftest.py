"""A user's own figure on awkwardly named meshes, from the command to the browser."""

import itertools
import json
import shutil
from types import SimpleNamespace

import pytest
import trimesh
from playwright.sync_api import expect, sync_playwright

from pipeline.corpus.splits import split_by_id


def ids(split):
    return (f"{n:03}" for n in itertools.count() if split_by_id(f"{n:03}") == split)


@pytest.fixture(scope="session")
def own():
    """One run has two seeds, and the other has one."""
    return SimpleNamespace(
        cubes="<b>\"$x$' &amp; %{z} {{7}}",
        title="</script><img src=missing.png onerror=alert(1)>",
        label="=_<i>$\\mine$",
        run="sdfnet-vc-2.5d-single",
        batch="sdfnet-vc-2.5d-batch",
    )


@pytest.fixture(scope="session")
def results(tmp_path_factory, snakemake, own):
    """Each class is a cube or a ball, stretched just enough for no object to be a duplicate."""
    folder = tmp_path_factory.mktemp("own")
    shapes = {own.cubes: trimesh.creation.box(), "balls": trimesh.creation.icosphere(3)}
    for name, shape in shapes.items():
        (folder / "meshes" / name).mkdir(parents=True)
        chosen = [*itertools.islice(ids("train"), 2), next(ids("test"))]
        for id, stretch in zip(chosen, (0.996, 1.004, 1), strict=True):
            shape.copy().apply_scale((1, 1, stretch)).export(folder / "meshes" / name / f"{id}.obj")
    (folder / "meshes/balls/<flat>.obj").write_text("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n")
    config = {
        "meshes": "meshes",
        "seeds_of": {own.run: 2},
        "sdf": {"surface_points": 50_000},
        "scoring": {"samples": 50_000, "thresholds": [5]},
        "shape_experiments": {"classes_per_exposure": 1},
        "figures": {
            "mine": {"title": own.title, "curves": {own.label: own.run, "Batch": own.batch}}
        },
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    snakemake(folder, "mine", "report")
    return folder / "results/test"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def blank_page(browser):
    """Fails its test at any error or dialog, and at any request but those for the page itself."""
    page, faults = browser.new_page(viewport={"width": 1100, "height": 900}, has_touch=True), []
    page.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "request",
        lambda r: r.url.startswith("data:") or r.is_navigation_request() or faults.append(r.url),
    )
    yield page
    page.close()
    assert not faults


@pytest.fixture
def page(blank_page, results):
    blank_page.goto((results / "report.html").as_uri())
    expect(blank_page.locator("#shapes canvas")).to_have_count(2)
    return blank_page
