# Continual Shapes: `snakemake --cores all figures` goes from meshes to every figure.

from pathlib import Path

from snakemake.utils import min_version

from pipeline.workflow.engine.controller import Controller
from pipeline.workflow.plan.reporting import ReportFiles

min_version("9.0")

if Path("config.yaml").exists() and not workflow.remote_exec:

    configfile: "config.yaml"


study = Controller(config, workflow)
report_files = ReportFiles(study)
shell.prefix(study.shell_prefix)


wildcard_constraints:
    last=r"\d+",
    run_seed=r"[^/]+",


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
        rules.write_report.output,
    message:
        "Open {rules.write_report.output[1]} in a browser."


rule report:
    input:
        report_files.figure_targets,
        rules.write_report.output,
    message:
        "Open {rules.write_report.output[1]} in a browser."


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
