# Distribution shift, linear probes and feature drift.


rule analyse:
    """One analysis of one seed."""
    input:
        study.analysis_inputs,
    output:
        study.path("cache/analyses/{analysis}.json"),
    log:
        study.path("logs/analyse/{analysis}.log"),
    conda:
        "../envs/conda.yaml"
    threads: study.settings.compute.threads
    resources:
        **study.resources("analysis"),
    params:
        output=study.first_output,
    shell:
        "CSHAPES_GPU={resources.gpu} job analyse {log:q} {threads} {params.output:q}"


# A rule of its own, so that a cluster can send just these to a GPU partition.
use rule analyse as analyse_features with:
    wildcard_constraints:
        analysis="(probe|feature-drift)-.+",
    resources:
        **study.resources("features"),


ruleorder: analyse_features > analyse
