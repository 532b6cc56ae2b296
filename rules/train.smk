# Training, exposure by exposure. Each job starts from the checkpoint of the one before.


rule train:
    """A range of exposures, with a checkpoint after each."""
    input:
        study.training_inputs,
    output:
        study.path("cache/runs/{run}-seed{seed}-{shaping}/exposure-{last}.pt"),
    log:
        study.path("logs/train/{run}-seed{seed}-{shaping}-{last}.log"),
    conda:
        "../envs/conda.yaml"
    threads: study.settings.compute.threads
    resources:
        **study.resources("network"),
    params:
        output=study.first_output,
    shell:
        "CSHAPES_GPU={resources.gpu} job train {log:q} {threads} {params.output:q}"
        " run={wildcards.run:q} seed={wildcards.seed} last={wildcards.last}"


rule train_and_score:
    """A range of cheap exposures, scored as they go."""
    input:
        study.training_inputs,
    output:
        study.path("cache/scored-runs/{run}-seed{seed}-{shaping}/exposure-{last}.pt"),
        study.path("cache/scored-runs/{run}-seed{seed}-{shaping}/scores-{last}.h5"),
    log:
        study.path("logs/train/{run}-seed{seed}-{shaping}-{last}.log"),
    conda:
        "../envs/conda.yaml"
    threads: study.settings.compute.threads
    resources:
        **study.resources("network"),
    params:
        output=study.first_output,
    shell:
        "CSHAPES_GPU={resources.gpu} job train {log:q} {threads} {params.output:q}"
        " run={wildcards.run:q} seed={wildcards.seed} last={wildcards.last}"
