# One rule for each figure and table of the study, and the report on them.

for figure in study.figures.values():

    rule:
        name:
            f"draw_{figure.name}"
        input:
            shown.figure_inputs(figure),
        output:
            shown.figure_outputs(figure),
        log:
            study.path(f"logs/figures/{figure.name}.log"),
        localrule: True
        conda:
            "../envs/conda.yaml"
        resources:
            **study.resources("light"),
        params:
            output=study.first_output,
            figure=figure.name,
        shell:
            "job figure {log:q} {threads} {params.output:q} figure={params.figure:q}"


rule write_report:
    """report.html, claims.csv and context.csv, on the figures that are asked for or up to date."""
    input:
        shown.report_inputs,
    output:
        shown.report_outputs,
    log:
        study.path("logs/report.log"),
    localrule: True
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("light"),
    params:
        output=study.first_output,
    message:
        "Writing {output[1]}"  # in place of thousands of inputs
    shell:
        "job report {log:q} {threads} {params.output:q}"
