# The benchmark of continual methods. Its figure is drawn like any other.


rule benchmark_seed:
    """One seed of one method on one model. The first seed also chooses the method's strength."""
    input:
        benchmark_inputs(study),
    output:
        study.path("cache/benchmark/{run}-seed{seed}-{shaping}/scores.h5"),
        study.path("cache/benchmark/{run}-seed{seed}-{shaping}/validation.json"),
    log:
        study.path("logs/benchmark/{run}-seed{seed}-{shaping}.log"),
    conda:
        "../envs/conda.yaml"
    threads: study.settings.compute.threads
    resources:
        **study.resources("network"),
    params:
        output=study.first_output,
    shell:
        "CSHAPES_GPU={resources.gpu} job benchmark {log:q} {threads} {params.output:q}"
