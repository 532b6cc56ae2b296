"""One rule for each figure and table of pipeline/settings/paper.py."""

for figure in study.figures.values():

    rule:
        name:
            f"draw_{figure.name}"
        input:
            study.figure_inputs(figure),
        output:
            study.figure_outputs(figure),
        log:
            study.path(f"logs/figures/{figure.name}.log"),
        conda:
            "../envs/conda.yaml"
        localrule: True
        shell:
            "{JOB} figure {output[0]:q} {log:q} {threads}"
