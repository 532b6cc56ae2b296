# Scores, from checkpoints to the two tables.


rule evaluate:
    """Per-object scores of a span's checkpoints."""
    input:
        study.scoring_inputs,
    output:
        study.path("cache/runs/{run_seed}/scores-{scoring}/{last}.h5"),
    log:
        study.path("logs/evaluate/{run_seed}-{scoring}-{last}.log"),
    conda:
        "../envs/conda.yaml"
    threads: study.settings.compute.threads
    resources:
        **study.resources("network"),
    shell:
        "CSHAPES_GPU={resources.gpu} job evaluate {log:q} {threads} {output:q}"


rule score_tables:
    """scores.csv and summary.csv, with every run that is scored so far."""
    input:
        study.score_table_inputs,
    output:
        study.path("scores.csv"),
        study.path("summary.csv"),
    log:
        study.path("logs/scores.log"),
    localrule: True
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("light"),
    shell:
        "job scores {log:q} {threads} {output:q}"
