# Training, exposure by exposure. Each job starts from the checkpoint of the one before.


rule train:
    """A span of exposures, with a checkpoint after each."""
    input:
        study.training_inputs,
    output:
        study.path("cache/runs/{run_seed}/exposure-{last}.pt"),
    log:
        study.path("logs/train/{run_seed}-{last}.log"),
    conda:
        "../envs/conda.yaml"
    threads: study.settings.compute.threads
    resources:
        **study.resources("network"),
    shell:
        "CSHAPES_GPU={resources.gpu} job train {log:q} {threads} {output:q}"


rule train_and_score:
    """A span of cheap exposures, scored as they go."""
    input:
        study.training_inputs,
    output:
        study.path("cache/scored-runs/{run_seed}/exposure-{last}.pt"),
        study.path("cache/scored-runs/{run_seed}/scores-{last}.h5"),
    log:
        study.path("logs/train/{run_seed}-{last}.log"),
    conda:
        "../envs/conda.yaml"
    threads: study.settings.compute.threads
    resources:
        **study.resources("network"),
    shell:
        "CSHAPES_GPU={resources.gpu} job train {log:q} {threads} {output:q}"
