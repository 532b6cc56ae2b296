"""Image data sets, from each published layout to the pixels that a task reads."""

import csv
import hashlib
import io
import json
import pickle
import tarfile

import numpy as np
import pytest
from PIL import Image

from pipeline.corpus import cifar
from pipeline.errors import UserError
from pipeline.store.pictures import read_picture
from pipeline.workflow.jobs.data import open_data
from pipeline.workflow.jobs.downloads import fetch_cifar
from pipeline.workflow.jobs.pictures import build_image_set
from pipeline.workflow.plan.study import Study
from pipeline.workflow.plan.targets import Plan

PLANES = np.random.default_rng(0).integers(0, 256, (100, 3072), dtype=np.uint8)
LABELS = list(range(99, -1, -1))


def write_cifar(path, binary=False, content=None):
    with tarfile.open(path, "w:gz") as archive:
        for split in ("train", "test"):
            if binary:
                name = f"cifar-100-binary/{split}.bin"
                data = np.column_stack([np.zeros(100), LABELS, PLANES]).astype("u1").tobytes()
            else:
                name = f"cifar-100-python/{split}"
                data = pickle.dumps(content or {"data": PLANES, "fine_labels": LABELS}, protocol=2)
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def save(path, colour, size=(40, 40)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, colour).save(path)


def write_inaturalist(root):
    for split, count in (("train", 6), ("val", 2)):
        images, annotations = [], []
        for species, colour in enumerate(("red", "green", "blue", "yellow")):
            for number in range(count):
                name = f"train_val2019/Birds/{species}/{split}{number}.jpg"
                save(root / name, colour, (60, 45))
                images.append({"id": len(images), "file_name": name})
                annotations.append({"image_id": images[-1]["id"], "category_id": species})
        lists = {"images": images[::-1], "annotations": annotations}
        (root / f"{split}2019.json").write_text(json.dumps(lists))
    return root


def plan_with(tmp_path, **config):
    return Plan(Study.scan({"preset": "test", "results": tmp_path / "results"} | config))


def opened(plan, run="classifier-single-fine-tuning"):
    run_seed = plan.run_seed(plan.runs[run], 0)
    build_image_set(plan, run_seed.image_set, 1)
    return open_data(plan, run_seed)


@pytest.mark.parametrize("form", ["python", "binary", "unpacked", "downloaded"])
def test_cifar_in_its_official_forms(tmp_path, monkeypatch, form):
    archive = write_cifar(tmp_path / "cifar.tar.gz", binary=form == "binary")
    if form == "unpacked":
        with tarfile.open(archive) as packed:
            packed.extractall(archive := tmp_path / "data", filter="data")
    if form == "downloaded":
        monkeypatch.setattr(cifar, "URL", archive.as_uri())
        plan = plan_with(tmp_path, default_images="cifar-100")
        with pytest.raises(UserError, match="wrong checksum"):
            fetch_cifar(plan, "cache/cifar-100-python.tar.gz", 1)
        monkeypatch.setattr(cifar, "MD5", hashlib.md5(archive.read_bytes()).hexdigest())
        fetch_cifar(plan, "cache/cifar-100-python.tar.gz", 1)
    else:
        plan = plan_with(tmp_path, images=archive)
    store = opened(plan)
    (item,) = store.items("worm", "test")
    # A record holds all red values row by row, then the green, then the blue.
    assert store.picture(item, None)["rgb"][1, 2].tolist() == PLANES[0, 34::1024].tolist()


def test_a_cifar_pickle_may_hold_only_arrays(tmp_path):
    archive = write_cifar(tmp_path / "cifar.tar.gz", content={"data": print})
    with pytest.raises(UserError, match=r"not a whole CIFAR-100 archive \(it holds a .*print"):
        cifar.read_cifar(archive)


def test_the_paper_preset_downloads_cifar_only_when_it_needs_it(tmp_path, snakemake):
    assert "rule download_cifar" in snakemake(tmp_path, "-n", "fig12", preset="paper")
    assert "rule download_cifar" not in snakemake(tmp_path, "-n", "fig3d", preset="paper")


def test_class_folders(tmp_path):
    for split in ("train", "test"):
        save(tmp_path / f"set/{split}/é red/a.PNG", "red")
        save(tmp_path / f"set/{split}/blue/deep/b.bmp", "blue", (64, 48))
        (tmp_path / f"set/{split}/blue/Thumbs.db").touch()
    store = opened(plan_with(tmp_path, images=tmp_path / "set"))
    for name, colour in (("é red", [255, 0, 0]), ("blue", [0, 0, 255])):
        (item,) = store.items(name, "train")
        np.testing.assert_array_equal(
            store.picture(item, None)["rgb"], np.full((32, 32, 3), colour)
        )
    save(tmp_path / "set/train/green/c.png", "green")
    with pytest.raises(UserError, match="no pictures of green"):
        plan_with(tmp_path, images=tmp_path / "set")


def test_pictures_as_cameras_and_scanners_save_them(tmp_path):
    sideways, exif = Image.new("RGB", (16, 16), "white"), Image.Exif()
    sideways.paste("black", (0, 0, 8, 16))
    exif[0x0112] = 6
    sideways.save(tmp_path / "turned.jpg", exif=exif)
    upright = read_picture(tmp_path / "turned.jpg", 16)
    assert upright[:7].max() < 10 < 245 < upright[9:].min()
    Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / "deep.png")
    assert (read_picture(tmp_path / "deep.png", 4) == 128).all()


def test_inaturalist_is_read_lazily_and_adds_a_panel(tmp_path, snakemake):
    tree = write_inaturalist(tmp_path / "inat")
    store = opened(plan_with(tmp_path, images=tree), "classifier-inaturalist-yass-4")
    item = store.items("species-2", "train")[0]
    assert store.picture(item, None)["rgb"][9, 9].tolist() == pytest.approx([0, 0, 255], abs=3)
    save(tree / item.id, "white")
    assert store.picture(item, None)["rgb"].min() == 255

    for split in ("train", "test"):
        for colour in ("red", "blue"):
            save(tmp_path / f"set/{split}/{colour}/a.png", colour)
    snakemake(tmp_path, "fig14", images="[inat, set]")
    with (tmp_path / "results/test/figures/fig14.csv").open() as file:
        curves = {row["curve"] for row in csv.DictReader(file) if "iNaturalist" in row["panel"]}
    assert curves == {"YASS", "iCaRL", "E2EIL", "GDumb"}
