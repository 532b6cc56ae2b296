"""A user's folder of meshes, with awkward names, zips and broken files."""

import csv
import itertools
import shutil

import pytest
import trimesh

from pipeline.corpus.splits import split_by_id

AWKWARD = "=é $x_{1}' & 50%"


def ids(split):
    return (f"{n:03}" for n in itertools.count() if split_by_id(f"{n:03}") == split)


def add_class(root, name, train=2, test=1):
    (root / name).mkdir(parents=True)
    chosen = [*itertools.islice(ids("train"), train), *itertools.islice(ids("test"), test)]
    for number, id in enumerate(chosen):
        box = trimesh.creation.box((1, 0.2 + number / 10, ord(name[0]) / 200))
        box.export(root / name / f"{id}.obj")


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture
def meshes(tmp_path):
    root = tmp_path / "my {meshes} $HOME"
    for name in (AWKWARD, "slabs", "tiles"):
        add_class(root, name)
    return root


def test_broken_models_and_small_classes_cost_nothing_else(tmp_path, meshes, snakemake):
    add_class(meshes, "lonely", train=1, test=0)
    (meshes / "slabs/flat.obj").write_text("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n")
    (meshes / "slabs/parts").mkdir()
    for part in ("seat", "legs"):
        (meshes / f"slabs/parts/{part}.obj").touch()
    for name in (AWKWARD, "slabs"):
        shutil.make_archive(meshes / name, "zip", meshes, name)
        shutil.rmtree(meshes / name)
    results = tmp_path / "out {0} 'put'"
    (tmp_path / "config.yaml").write_text(f'meshes: "{meshes}"\nresults: "{results}"\n')
    output = snakemake(tmp_path, "dataset", "fig4", "table3")

    header, *objects = table(results / "objects.csv")
    assert header == ["class", "id", "split", "status", "reason", "note"]
    skipped = {row[1]: row[4] for row in objects if row[3] == "skipped"}
    assert skipped.keys() == {"flat", "parts"}
    assert "area" in skipped["flat"]
    assert "2 mesh files" in skipped["parts"]
    assert [row[3] for row in objects if row[0] == "lonely"] == ["ok"]
    assert len(objects) == 14  # with a row for each of the two parts
    assert "slabs.zip/slabs/parts/seat.obj" in (results / "objects.csv").read_text("utf-8")

    assert "left out of runs: lonely" in output
    scored = {row[3] for row in table(results / "scores.csv")[1:]}
    assert scored == {f"'{AWKWARD}", "slabs", "tiles"}
    assert r"=é \$x\_\{1\}' \& 50\% & " in (results / "figures/table3.tex").read_text("utf-8")

    trimesh.creation.icosphere(1).export(meshes / "tiles" / f"{next(ids('train'))}.obj")
    output = snakemake(tmp_path, "-n", "dataset")
    assert [output.count(f"rule {r}:") for r in ("sketch_views", "rgb_views", "sdf_samples")] == [
        1
    ] * 3


def test_a_class_that_mostly_fails_stops_the_study(tmp_path, meshes, snakemake):
    for mesh in (meshes / "slabs").iterdir():
        mesh.write_bytes(b"\0" * 100)
    output = snakemake(tmp_path, "table3", ok=False, meshes=meshes.name.join("''"))
    assert "3 of 3 objects of class slabs failed" in output
    assert "NUL" in output


def test_too_few_classes_for_a_figure_is_said_before_any_job(tmp_path, snakemake):
    add_class(tmp_path / "meshes", "slabs")
    output = snakemake(tmp_path, "fig5", ok=False, meshes="meshes")
    assert "fig5 needs more classes: 1 of the corpus's 1" in output
    assert "Traceback" not in output


def test_a_class_that_loses_its_only_training_object_is_not_scored(tmp_path, snakemake):
    for name in ("slabs", "tiles", "walls"):
        add_class(tmp_path / "meshes", name, train=1)
    (tmp_path / "meshes/tiles" / f"{next(ids('train'))}.obj").write_text("v 0 0 0")
    assert "Class tiles has no usable train" in snakemake(tmp_path, "fig4", meshes="meshes")
    assert {row[3] for row in table(tmp_path / "results/test/scores.csv")[1:]} == {"slabs", "walls"}
    output = snakemake(tmp_path, "fig4", ok=False, meshes="meshes", scoring="{split: val}")
    assert "scoring.split is val, and meshes (6 objects) has no such split" in output
