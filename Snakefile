# Continual Shapes: `snakemake --cores all figures` goes from meshes to every figure.

from pathlib import Path

from snakemake.utils import min_version

from pipeline.workflow.controller import Controller

min_version("9.0")

if Path("config.yaml").exists():

    configfile: "config.yaml"


study = Controller(config, workflow)
shell.prefix(study.shell_prefix)


wildcard_constraints:
    last=r"\d+",
    trial=r"[^/]+",


include: "rules/dataset.smk"
include: "rules/train.smk"
include: "rules/evaluate.smk"
include: "rules/analyse.smk"
include: "rules/figures.smk"


onstart:
    study.before_jobs()


rule figures:
    default_target: True
    input:
        [study.target(figure) for figure in study.figures.values()],


rule dataset:
    input:
        study.dataset_inputs,
        rules.list_objects.output,


for figure in study.figures.values():

    rule:
        name:
            figure.name
        input:
            study.target(figure),
