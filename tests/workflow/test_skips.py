"""A transient failure is tried again, and nothing that was made without the object outlives it."""

import shutil


def counts(workshop):
    rows = workshop.rows("scores.csv")
    return {(row["seed"], int(row["n"])) for row in rows if row["class"] == "tiles"}


def test_a_late_object_redoes_just_what_depends_on_it(workshop):
    workshop.box("tiles/train/late", 0.3, 0.9)
    workshop.box("tiles/test/later", 0.4, 0.9)
    slow = {"slow": ["late", "later"]}
    output = workshop.run("clouds", "table3", **slow)
    assert "2 of 6 objects are skipped" in output and "tiles/late: took too long" in output
    assert counts(workshop) == {("0", 1)}
    assert workshop.jobs("-n", "clouds") == {"retry_sdf": 1}
    assert workshop.jobs("clouds", "table3", **slow) == {"retry_sdf": 1}

    output = workshop.run("--verbose", "clouds", "table3", "--config", "seeds=2")
    assert "0 of 6 objects are skipped" in output
    assert "Exposure 1 is unchanged" in output and "Exposure 2 is unchanged" not in output
    assert counts(workshop) == {("0", 2), ("1", 2)}
    workshop.run("clouds", "table3", "--config", "seeds=2", "results=fresh")
    assert workshop.shown() == workshop.shown("fresh")


def test_a_deleted_dataset_hides_no_gap(workshop):
    workshop.box("tiles/test/late", 0.4, 0.9)
    workshop.run("clouds", slow=["late"])
    shutil.rmtree(next(workshop.results.glob("cache/sdf-*")))
    workshop.run("clouds", "--config", "seeds=2")
    assert counts(workshop) == {("0", 2), ("1", 2)}


def test_an_object_that_runs_rely_on_is_not_skipped_later(workshop):
    next(workshop.results.glob("cache/sdf-*/tiles-*.h5")).unlink()
    output = workshop.run("clouds", "--config", "seeds=2", slow=["tiles0"], ok=False)
    assert "tiles0 failed, though it was built before: took too long" in output


def test_a_verdict_is_final_and_objects_csv_has_it_with_notes_and_unused_files(workshop):
    workshop.write("meshes/bars/train/flat.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n")
    workshop.write("meshes/bars/train/model.max", "")
    bare = workshop.box("bars/train/bare", 0.7, 0.3)
    bare.write_text(f"mtllib lost.mtl\nusemtl m\n{bare.read_text()}")
    workshop.configure(views={"count": 1, "size": 16})
    workshop.run("dataset")
    rows = {row["id"]: row for row in workshop.rows("objects.csv")}
    assert (rows["flat"]["status"], rows["flat"]["reason"]) == ("skipped", "only zero-area faces")
    assert rows["bare"]["status"] == "ok" and "lost.mtl" in rows["bare"]["note"]
    assert rows["bars/train/model.max"]["status"] == "unused"
    output = workshop.run("dataset")
    assert "Nothing to be done" in output and "1 of 6 objects are skipped" in output


def test_a_study_follows_when_another_builds_an_object_of_their_dataset(workshop):
    workshop.box("tiles/test/late", 0.4, 0.9)
    workshop.run("clouds", slow=["late"])
    workshop.run("table3", "--config", "results=second", "shared_dataset=results")
    assert "retry_sdf" not in workshop.jobs("clouds", slow=["late"])
    assert counts(workshop) == {("0", 2)}
