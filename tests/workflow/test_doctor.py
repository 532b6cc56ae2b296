"""`cshapes doctor`, with fake SLURM and NVIDIA commands as the only ones on the PATH."""

from importlib.util import find_spec

import pytest
import torch
from typer.testing import CliRunner

from pipeline.cli import app
from pipeline.commands.doctor import checkup, machine, scheduler
from pipeline.commands.doctor.findings import Finding, guarded
from pipeline.errors import UserError


@pytest.fixture(autouse=True)
def fake(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)

    def install(**scripts):
        for name, script in scripts.items():
            command = tmp_path / "bin" / name.replace("_", "-")
            command.write_text(f"#!/bin/sh\n{script}\n")
            command.chmod(0o755)

    return install


@pytest.fixture
def cluster(fake):
    fake(**dict.fromkeys(scheduler.COMMANDS, ""))
    fake(
        scontrol="echo 'AccountingStorageType   = accounting_storage/slurmdbd'",
        sinfo=r"printf 'cpu*|(null)\nbig|nvme:1,gpu:a100:4(S:0-1)\nbig|gpu:2\nold|gpu:1\n'",
    )


@pytest.fixture
def no_blender(monkeypatch):
    def refuse():
        raise UserError("Blender needs system libraries that are missing: libXi.so.6.")

    monkeypatch.setattr(machine, "require_blender", refuse)
    monkeypatch.setattr("pipeline.commands.plan.sample_objects.require_blender", refuse)


def doctor(*arguments, **config):
    """Whether it passed, and the worst status of each topic."""
    pairs = [f"{key}={value}" for key, value in ({"preset": "test"} | config).items()]
    result = CliRunner().invoke(app, ["doctor", *arguments, "--config", *pairs])
    assert result.exception is None or isinstance(result.exception, UserError), result.exception
    rows = [line.split()[:2] for line in result.output.splitlines()]
    topics = {row[1]: s for s in ("ok", "note", "FAIL") for row in rows if row[0] == s}
    return result.exit_code == 0, topics, result.output


def slurm_text():
    findings = list(guarded(scheduler.check_slurm, "note"))
    return " ".join(f"{finding.status}: {finding.text}" for finding in findings)


@pytest.mark.skipif(not find_spec("bpy"), reason="needs bpy")
def test_blender_really_renders():
    assert list(machine.check_blender("auto")) == [
        Finding("ok", "Cycles rendered a test view on the CPU.")
    ]


def test_what_the_target_does_not_need_is_no_failure(boxes, no_blender):
    config = {key: boxes.config[key] for key in ("meshes", "results")}
    passed, topics, output = doctor("fig4", **config)
    assert passed and "8 objects in 2 classes" in output
    assert {topic for topic in topics if topics[topic] != "ok"} == {"Blender", "GPU", "SLURM"}

    passed, topics, output = doctor("dataset", **config)
    assert not passed and topics["Blender"] == "FAIL" and "libXi.so.6" in output


def test_too_little_free_disk_is_a_failure(boxes, no_blender, monkeypatch):
    monkeypatch.setattr(checkup, "free_bytes", lambda folder: 1000)
    config = {key: boxes.config[key] for key in ("meshes", "results")}
    passed, topics, output = doctor("fig4", **config)
    assert not passed and topics["study"] == "FAIL" and "1.0 kB are free" in output


def test_meshes_that_cannot_be_read_are_a_failure(boxes, no_blender):
    for mesh in boxes.config["meshes"].rglob("*.obj"):
        mesh.write_text("version https://git-lfs.github.com/spec/v1\n")
    passed, _, output = doctor("table3", meshes=boxes.config["meshes"])
    assert not passed and "all objects that were tried are skipped" in output


def test_one_failure_hides_no_other(tmp_path, no_blender, cluster):
    for name in ("split.csv", "a file", "weights.safetensors", "photos/broken.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("nonsense")
    paths = {"meshes": "gone", "split": "split.csv", "images": "bin", "backgrounds": "photos"}
    weights = "{weights: weights.safetensors}"
    passed, topics, _ = doctor(**paths, results="a file/results", imagenet_baseline=weights)
    failed = {topic for topic in topics if topics[topic] == "FAIL"}
    assert not passed and failed == {*paths, "results", "weights", "Blender"}
    assert topics["SLURM"] == "ok"

    _, topics, output = doctor(sedes=2, meshes="gone")
    assert topics["settings"] == topics["meshes"] == "FAIL" and "'seeds'" in output


def test_slurm(cluster, fake, tmp_path):
    assert slurm_text() == (
        "ok: The controller answers, with accounting. ok: Partitions with GPUs: big, old."
    )
    fake(scontrol="echo 'AccountingStorageType   = (null)'", sinfo="echo 'debug*|(null)'")
    assert "without accounting. note: No partition offers GPUs" in slurm_text()
    fake(scontrol="echo 'Unable to contact slurm controller' >&2; exit 1")
    assert slurm_text().startswith("note: The controller cannot be reached (Unable to contact")
    (tmp_path / "bin" / "sbatch").unlink()
    assert slurm_text() == "note: Not on the PATH: sbatch."


V100 = "Tesla V100, 535.104, 7.0"


def no_kernel(*shape, device):
    raise RuntimeError("no kernel image is available")


@pytest.mark.parametrize(
    ("srun", "asked", "status", "words"),
    [
        ("echo A100", {"gpu": 1}, "ok", "torch computes on the A100"),
        ("echo 'Get cu126.\nsrun: error: task 0' >&2; exit 1", {"gpu": 1}, "FAIL", "Get cu126."),
        ("echo 'Get cu126.' >&2; exit 1", {"gpu": 0}, "note", "--partition=big "),
        ("echo 'srun: error: Nodes are busy' >&2; exit 1", {"gpu": 1}, "note", "To wait for one"),
    ],
)
def test_the_gpu_of_a_compute_node(cluster, fake, srun, asked, status, words):
    fake(srun=srun)
    (finding,) = scheduler.check_node_gpus({"train": asked, "evaluate": asked}, "auto")
    assert finding.status == status and words in finding.text + finding.remedy


@pytest.mark.parametrize(
    ("device", "gpu", "cuda", "on_cluster", "status", "words"),
    [
        ("auto", False, None, False, "note", "None found"),
        ("cuda", False, "12.8", False, "FAIL", "None found"),
        ("cuda", False, "12.8", True, "ok", "None on this machine"),
        (
            "auto",
            True,
            "13.0",
            False,
            "FAIL",
            "Tesla V100 (compute capability 7.0) with driver 535",
        ),
        ("auto", True, "13.0", True, "note", "The cu126 build would work"),
        ("cpu", True, None, False, "ok", "none is used"),
    ],
)
def test_gpus(fake, monkeypatch, device, gpu, cuda, on_cluster, status, words):
    fake(nvidia_smi=f"echo {V100}" if gpu else "exit 9")
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    (finding,) = machine.check_gpus(device, on_cluster=on_cluster)
    assert finding.status == status and words in finding.text
