# One rule for each figure and table of pipeline/settings/paper.py.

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
        localrule: True
        conda:
            "../envs/conda.yaml"
        shell:
            "job figure {log:q} {threads} {output:q}"
