"""A study that release 0.2.0 ran on six boxes: `cshapes run dataset shapes labels table3`.

Its logs are cut to their first lines, and its frozen settings are left out.
"""

import tarfile
from pathlib import Path

import pytest

from pipeline import ShapeDataset
from pipeline.store.scores import read_scores

TARGETS = "dataset", "shapes", "labels"


@pytest.fixture
def released(empty_workshop):
    with tarfile.open(Path(__file__).with_name("data") / "study-0.2.0.tar.xz") as archive:
        archive.extractall(empty_workshop.folder, filter="data")
    return empty_workshop


def stored(shop):
    return {name: data for name, data in shop.files().items() if name.endswith((".h5", ".pt"))}


def taken_over(shop, old):
    """The old files whose bytes now lie under a second name too."""
    new = [data for name, data in stored(shop).items() if name not in old]
    kinds = {name: name.split("/")[1].partition("-")[0] for name in old}
    return sorted(
        f"{kinds[name]} {Path(name).stem.partition('-')[0]}"
        for name in old
        if old[name] in new and kinds[name] != "backgrounds"
    )


def test_what_is_still_right_is_taken_over_and_nothing_is_lost(released):
    old, shown = stored(released), released.shown()
    assert len(ShapeDataset(released.results, "train", points=8)) == 4 * 4
    assert all(read_scores(file)[1] for file in released.results.glob("cache/**/scores-*/*.h5"))
    released.run(*TARGETS)
    assert taken_over(released, old) == [
        *("rgb bars", "rgb tiles", "runs exposure", "runs exposure", "runs exposure"),
        *(
            "scored exposure",
            "scored scores",
            "sdf bars",
            "sdf tiles",
            "sketch bars",
            "sketch tiles",
        ),
    ]
    assert "published_fscore@1" in {row["metric"] for row in released.rows("scores.csv")}
    released.cshapes("clean", "--delete")
    assert old.items() <= stored(released).items()
    (kept,) = released.results.glob("outdated/*")
    assert released.files(kept) == shown


def test_a_mesh_that_reads_differently_now_is_built_again_with_its_runs(released):
    old, mesh = stored(released), released.folder / "meshes/tiles/train/tiles0.obj"
    mesh.write_text(mesh.read_text().replace("v 1 0.25 0.8", "v 1 0.27 0.8"))
    painted = released.folder / "meshes/bars/test/bars2.obj"
    painted.write_text(f"mtllib paint.mtl\nusemtl m\n{painted.read_text()}")
    painted.with_name("paint.mtl").write_text("newmtl m\nKd 0.5 0.5 0.6\n")
    released.run("dataset", "shapes")
    assert [name for name in taken_over(released, old) if "runs" not in name] == [
        "sdf bars",
        "sketch bars",
    ]
    assert "Taking over" not in "".join(map(Path.read_text, released.results.glob("logs/train/*")))


def test_a_run_that_is_older_than_a_shard_is_not_trusted(released):
    (log,) = released.results.glob("logs/dataset/sdf-bars-*.log")
    log.write_text("9" + log.read_text()[1:])
    assert "Taking over" not in released.run("--verbose", "shapes")
