# Continual Shapes: `snakemake --cores all figures` goes from meshes to every figure.

from snakemake.utils import min_version

from pipeline.experiments.pixelsdf import HEADLINE_FIGURE
from pipeline.workflow.engine.after_failure import table_what_is_scored
from pipeline.workflow.engine.benchmark import benchmark_inputs
from pipeline.workflow.engine.controller import Controller
from pipeline.workflow.engine.priority import put_first
from pipeline.workflow.engine.shown_files import ShownFiles

min_version("9.19")

study = Controller(workflow)
shown = ShownFiles(study)
shell.prefix(study.shell_prefix)


wildcard_constraints:
    last=r"\d+",
    run=r"[^/]+",
    seed=r"\d+",
    shaping=r"[0-9a-f]{12}",


include: "rules/dataset.smk"
include: "rules/train.smk"
include: "rules/evaluate.smk"
include: "rules/benchmark.smk"
include: "rules/analyse.smk"
include: "rules/figures.smk"


onstart:
    study.before_jobs()
    put_first(workflow, f"draw_{HEADLINE_FIGURE}")


onerror:
    table_what_is_scored(workflow, study.plan)


rule figures:
    default_target: True
    input:
        [shown.figure_files(figure) for figure in study.plan.study.default_figures],
        shown.tables,
        rules.write_report.output,
    message:
        "Open {rules.write_report.output[1]} in a browser."


rule report:
    input:
        shown.tables,
        rules.write_report.output,
    message:
        "Open {rules.write_report.output[1]} in a browser."


rule dataset:
    input:
        study.dataset_inputs,
        shown.tables,


for figure in study.figures.values():

    rule:
        name:
            figure.name
        input:
            shown.figure_files(figure),
            shown.tables,
