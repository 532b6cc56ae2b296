"""Reading the report in a browser, and saving from it."""

import io
import re
import shutil
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import expect

from pipeline.report.browser.names import run_names


def saved(page, within, label):
    with page.expect_download() as download:
        page.locator(within).get_by_role("button", name=f"Save {label}").first.click()
    return download.value.path().read_bytes()


def test_it_opens_with_the_data_and_a_finding_and_defines_each_term_first(page, results):
    expect(page.locator("#data")).to_contain_text(
        re.compile(r"meshes are real.*2 test objects", re.S)
    )
    expect(page.locator(".main-finding")).to_contain_text("learned too little to tell")
    expect(page.locator("#claim-no-forgetting-2\\.5d")).to_contain_text("the visible surface")
    definitions = " ".join(page.locator("header :is(dfn, .terms dt)").all_text_contents())
    assert {"exposure", "BWT", "FS@1", "VC,", "OC"} <= {*definitions.split()}
    bwt = pd.read_csv(results / "claims.csv", index_col="claim")["value"]["no-forgetting-2.5d"]
    expect(page.locator(".learners dd b").nth(1)).to_contain_text(f"{abs(bwt):.3f}")


def test_a_users_text_stays_text(page, own):
    expect(page.locator("#figure-mine h3")).to_have_text(f"{own.title} mine")
    expect(page.locator("#figure-mine td").first).to_have_text(own.label)
    page.get_by_text("The numbers in this figure").click()
    expect(page.locator("#figure-mine details td").nth(1)).to_have_text(own.label)
    expect(page.locator(".sheet b").first).to_have_text(own.cubes)
    expect(page.locator("#skipped td").nth(1)).to_have_text("<flat>")
    assert {*page.locator(".map td:first-child").all_text_contents()} == {own.cubes, "balls"}


def test_figures_and_tables_are_saved_as_the_study_wrote_them(page, results, own):
    page.get_by_text("Its runs side by side").click()
    for within, label, file in (
        ("#figure-mine", "PDF", "figures/mine.pdf"),
        ("#figure-mine details[open]", "LaTeX", "figures/mine.tex"),
        ("#figure-mine details[open]", "CSV", "figures/mine-table.csv"),
        ("#claims", "CSV", "claims.csv"),
    ):
        assert saved(page, within, label) == (results / file).read_bytes()
    assert pd.read_csv(io.BytesIO(saved(page, "#figure-mine", "CSV")))["Run"][0] == f"'{own.label}"
    classes = pd.read_csv(io.BytesIO(saved(page, "#maps", "CSV")), index_col="Class")
    scores = pd.read_csv(results / "scores.csv").query("run == @own.run and metric == 'fscore@1'")
    scores = scores.query("seed == 0").pivot(index="class", columns="exposure", values="value")
    first = classes["Taught in"].idxmin()
    assert list(classes.loc[scores.index, "2"]) == pytest.approx(list(scores[2]), abs=6e-4)
    assert classes["Change"][first] == pytest.approx(scores[2][first] - scores[1][first], abs=1e-5)


def test_the_latex_that_the_page_writes_compiles(page, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("there is no pdflatex on PATH")
    places = "#claims", "#figure-mine", "#outcomes", "#maps", "#skipped"
    tables = b"".join(saved(page, within, "LaTeX") for within in places)
    start = rb"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_bytes(start + tables + rb"\end{document}")
    command = ["pdflatex", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-1000:]


@pytest.mark.parametrize(("width", "media"), [(340, "screen"), (800, "screen"), (690, "print")])
def test_no_verdict_is_cut_off(page, width, media):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for cell in page.locator(".claims td:last-child, #outcomes td:last-child").all():
        assert cell.evaluate("(cell) => cell.getBoundingClientRect().right") <= width


def test_the_whole_study_shows_every_figure_and_every_run(study_folder, plan_for, blank_page):
    page, results, study = blank_page, study_folder / "results/test", plan_for().study
    names = run_names(study.default_figures, study.settings)
    chosen = "&".join(f"run={run.name}" for run in names)
    page.goto(f"{(results / 'report.html').as_uri()}?{chosen}")
    assert page.locator("article").count() == len(list(results.glob("figures/*.csv")))
    expect(page.locator("#curves .curve")).to_have_count(len(names))
    expect(page.locator(".map")).to_have_count(len(names))
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
    page.goto(f"{(results / 'report.html').as_uri()}?run=classifier-single-fine-tuning")
    expect(page.locator("#metric option").last).to_have_text("Accuracy")
    expect(page.locator("#viewer")).to_be_hidden()
