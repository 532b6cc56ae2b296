"""What a results folder shows is current or gone, and a user's files are never touched."""

import pytest

FASTER = "pointnet={learning_rate: 0.2}"


def test_a_copy_with_new_dates_redoes_nothing(workshop):
    assert "Nothing to be done" in workshop.run("clouds", "table3")


def test_results_go_when_a_setting_changes_and_come_back_with_it(workshop):
    before = workshop.shown()
    output = workshop.run("table3", "--config", FASTER)  # which has no job to run
    assert workshop.shown().keys() == {"figures/table3.csv", "figures/table3.tex"}
    assert "Withdrawn" in output and "summary.csv" in output

    workshop.run("clouds", "--config", FASTER)
    assert workshop.shown()["scores.csv"] != before["scores.csv"]
    assert "Nothing to be done" in workshop.run("table3")
    assert workshop.shown() == before


def test_a_figure_that_is_no_longer_declared_goes(workshop):
    workshop.configure(figures={})
    workshop.run("table3")
    assert not [name for name in workshop.shown() if "clouds" in name]
    assert {row["run"] for row in workshop.rows("scores.csv")} == {"sdfnet-vc-points-single"}


@pytest.mark.parametrize("words", [["-n"], ["--dag"], ["--summary"]])
def test_only_a_real_run_writes_anything(workshop, words):
    before = workshop.files()
    workshop.run(*words, "clouds", "--config", FASTER, ok=None)
    workshop.run(*words, "clouds", "--config", "results=new", "shared_dataset=results", ok=None)
    assert workshop.files() == before
    assert not (workshop.folder / "new").exists()


def test_a_dry_run_counts_on_the_shards_of_a_shared_dataset(workshop):
    jobs = workshop.jobs("-n", "table3", "--config", "results=new", "shared_dataset=results")
    assert jobs.keys() == {"draw_table3", "table3"}


@pytest.mark.parametrize("name", ["figures/clouds.png", "summary.csv", "logs/scores.log"])
def test_a_file_of_the_users_is_named_and_kept(workshop, name):
    workshop.write(f"paper/{name}", "mine")
    output = workshop.run("clouds", "--config", "results=paper", ok=False)
    assert f"did not write {workshop.folder / 'paper' / name}" in output
    assert workshop.files("paper")[name] == b"mine"


@pytest.mark.parametrize(
    "words", [["--forcerun", "draw_table3"], ["--config", "scoring={split: val}"]]
)
def test_an_edited_result_is_kept_when_it_has_to_make_way(workshop, words):
    workshop.write("results/figures/table3.tex", "improved")
    workshop.run("table3", *words)
    assert b"tabular" in workshop.shown()["figures/table3.tex"]
    assert [file.read_text() for file in workshop.results.glob("outdated/*/figures/*")] == [
        "improved"
    ]


def test_clean_deletes_what_other_settings_made_and_nothing_of_the_users(workshop):
    def cached():
        own = ("cache/journals", "cache/controller", "cache/studies")
        return {
            name
            for name in workshop.files()
            if name.startswith("cache/") and not name.startswith(own)
        }

    workshop.run("clouds")
    needed = cached()
    workshop.run("clouds", "--config", FASTER)
    workshop.run("clouds", "--config", "seeds=2", kill_after=12, ok=False)
    workshop.run("clouds")
    edited = next(name for name in sorted(cached() - needed) if name.endswith("exposure-1.pt"))
    theirs = {
        edited,
        edited.replace("-1.pt", "-7.pt"),
        "cache/.01234567.mine",
        "cache/a-0123456789ab/b",
    }
    for name in theirs:
        workshop.write(f"results/{name}", "mine")

    everything = cached()
    assert "--delete removes them" in workshop.cshapes("clean")
    workshop.run("-n", "clouds", "--config", "seeds=3")
    assert "No run in" in workshop.cshapes("clean", "--delete", "--config", "seeds=3", ok=False)
    assert cached() == everything
    assert "cache/.01234567.mine" in workshop.cshapes("clean", "--delete").partition("deleted")[2]
    assert cached() == needed | theirs
    assert "Nothing to be done" in workshop.run("clouds", "table3")


@pytest.mark.parametrize("linked", [False, True])
def test_clean_spares_an_input_even_if_the_workflow_wrote_it(empty_workshop, linked):
    shop = empty_workshop
    shop.configure(
        meshes=None, corpus={"builtin_classes": 1, "builtin_objects": 2}, shape_experiments={}
    )
    shop.run("table3")
    (corpus,) = shop.results.glob("cache/corpus-*")
    meshes = sorted(corpus.rglob("*.obj"))
    if linked:
        (shop.folder / "links").mkdir()
        (shop.folder / "links/planes").symlink_to(meshes[0].parents[2])
    config = "--config", f"meshes={'links' if linked else corpus}"
    shop.run("table3", *config)
    shop.cshapes("clean", "--delete", *config)
    assert sorted(corpus.rglob("*.obj")) == meshes


def test_lost_scores_leave_the_tables_until_their_figure_is_asked_for(workshop):
    before = workshop.shown()
    next(workshop.results.glob("cache/runs/*/scores-*/2.h5")).unlink()
    assert "Nothing to be done" in workshop.run("table3")
    assert "scores.csv" not in workshop.shown()
    assert workshop.jobs("clouds").keys() >= {"evaluate", "score_tables"}
    assert workshop.shown() == before


def test_a_run_that_fails_takes_no_other_runs_scores_with_it(workshop):
    before = workshop.shown()["scores.csv"]
    like = "sdfnet-vc-points-single"
    runs = {"fails": {"like": like, "recipe": {"learning_rate": 1e30}}}
    workshop.configure(runs=runs)
    assert "scores.csv" not in workshop.run("table3")
    assert workshop.shown()["scores.csv"] == before

    workshop.configure(runs=runs | {"works": {"like": like, "recipe": {"epochs": 1}}})
    workshop.run("--keep-going", "fails", "works", ok=False)
    assert {row["run"] for row in workshop.rows("scores.csv")} == {like, "works"}
