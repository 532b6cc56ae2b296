import re

from pipeline.commands.run import WORKFLOW, with_profiles
from pipeline.workflow.engine.slurm import seconds

CLUSTER = "--dry-run", "--profile", "envs/slurm"


def requests(listing):
    """The resources of each rule that runs a job, from a dry run."""
    jobs = re.findall(r"rule (\w+):(?:\n .*)*\n +log:(?:.*\n )*? +resources: (.*)", listing)
    return {rule: dict(pair.split("=") for pair in line.split(", ")) for rule, line in jobs}


def test_every_job_asks_for_memory_and_time_and_networks_for_a_gpu(
    snakemake, tmp_path, monkeypatch
):
    (tmp_path / "site.yaml").write_text("default-resources: {slurm_account: ours}")
    monkeypatch.setenv("SNAKEMAKE_PROFILE", "site.yaml")
    asked = requests(snakemake(tmp_path, "figures", *CLUSTER, "--resources", "gpu=4"))
    assert {"draw_fig3a", "score_tables", "sdf_samples"} < asked.keys()
    for resources in asked.values():
        assert int(resources["mem_mb"]) > 1000
        assert int(resources["runtime"]) > 10
        assert resources["slurm_account"] == "ours"
    on_gpus = {rule for rule, resources in asked.items() if resources["gpu"] == "1"}
    assert on_gpus == {"rgb_views", "train", "train_and_score", "evaluate", "analyse_features"}


def test_the_slurm_profile_is_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)
    packaged = str(WORKFLOW / "envs" / "slurm")
    assert with_profiles(["--profile=envs/slurm/", "--", "x"]) == ["--profile", packaged, "--", "x"]
    assert with_profiles(["--profile", "slurm"]) == ["--profile", "slurm"]


def test_slurm_durations():
    durations = "0:09", "59:00", "3:00:01", "2-01:00:00", "INVALID", "UNLIMITED"
    assert list(map(seconds, durations)) == [9, 3540, 10_801, 176_400, 0, float("inf")]
