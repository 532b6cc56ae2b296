# Scores, from checkpoints to the two tables.


rule evaluate:
    """Per-object scores of the checkpoints of an exposure range."""
    input:
        study.scoring_inputs,
    output:
        study.path("cache/runs/{run}-seed{seed}-{shaping}/scores-{scoring}/{last}.h5"),
    log:
        study.path("logs/evaluate/{run}-seed{seed}-{shaping}-{scoring}-{last}.log"),
    conda:
        "../envs/conda.yaml"
    threads: study.settings.compute.threads
    resources:
        **study.resources("network"),
    params:
        output=study.first_output,
    shell:
        "CSHAPES_GPU={resources.gpu} job evaluate {log:q} {threads} {params.output:q}"
        " run={wildcards.run:q} seed={wildcards.seed} last={wildcards.last}"


rule score_tables:
    """scores.csv and summary.csv, with every run that is scored so far."""
    input:
        shown.table_inputs,
    output:
        shown.table_outputs,
    log:
        study.path("logs/scores.log"),
    localrule: True
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("light"),
    params:
        output=study.first_output,
    shell:
        "job scores {log:q} {threads} {params.output:q}"
