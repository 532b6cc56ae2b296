# From mesh files and photographs to HDF5.

from pipeline.workflow.plan.datasets import CIFAR_ARCHIVE, STAGES


rule builtin_corpus:
    """Write the built-in corpus, in ShapeNetCore.v2's layout."""
    output:
        study.path("cache/corpus-{corpus}/classes.json"),
    log:
        study.path("logs/dataset/corpus-{corpus}.log"),
    localrule: True
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("light"),
    params:
        output=study.first_output,
    shell:
        "job corpus {log:q} {threads} {params.output:q}"


rule sketch_views:
    """Depth, normals and silhouettes of one shard."""
    input:
        study.shard_inputs("sketch"),
    output:
        study.path(study.datasets.folders["sketch"], "{shard}.h5"),
    log:
        study.path("logs/dataset/sketch-{shard}.log"),
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("sketch"),
    params:
        output=study.first_output,
    shell:
        "job shard {log:q} {threads} {params.output:q} stage=sketch"


rule rgb_views:
    """Cycles renders of one shard."""
    input:
        study.shard_inputs("rgb"),
    output:
        study.path(study.datasets.folders["rgb"], "{shard}.h5"),
    log:
        study.path("logs/dataset/rgb-{shard}.log"),
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("rgb"),
    params:
        output=study.first_output,
    shell:
        "CSHAPES_GPU={resources.gpu} job shard {log:q} {threads} {params.output:q} stage=rgb"


rule sdf_samples:
    """SDF samples and surface points of one shard."""
    input:
        study.shard_inputs("sdf"),
    output:
        study.path(study.datasets.folders["sdf"], "{shard}.h5"),
    log:
        study.path("logs/dataset/sdf-{shard}.log"),
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("sdf"),
    params:
        output=study.first_output,
    shell:
        "job shard {log:q} {threads} {params.output:q} stage=sdf"


for stage in STAGES:

    rule:
        """Another try at the objects of one shard that timed out or crashed."""
        name:
            f"retry_{stage}"
        input:
            study.retry_inputs,
        output:
            study.path("cache/retried", stage, "{shard}"),
        log:
            study.path(f"logs/dataset/retry-{stage}-{{shard}}.log"),
        conda:
            "../envs/conda.yaml"
        resources:
            **study.resources(stage),
        params:
            output=study.first_output,
            stage=stage,
        shell:
            "CSHAPES_GPU={resources.gpu} job retry {log:q} {threads} {params.output:q}"
            " stage={params.stage} shard={wildcards.shard:q}"


rule backgrounds:
    """The photographs that go behind the renders."""
    output:
        study.path("cache/backgrounds-{backgrounds}.h5"),
    log:
        study.path("logs/dataset/backgrounds-{backgrounds}.log"),
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("pictures"),
    params:
        output=study.first_output,
    shell:
        "job backgrounds {log:q} {threads} {params.output:q}"


rule list_objects:
    """objects.csv, and the index that ShapeDataset reads."""
    input:
        study.dataset_inputs,
    output:
        shown.dataset_outputs,
    log:
        study.path("logs/dataset/objects.log"),
    localrule: True
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("light"),
    params:
        output=study.first_output,
    shell:
        "job objects {log:q} {threads} {params.output:q}"


rule image_set:
    """An image data set, packed or indexed."""
    input:
        study.images_inputs,
    output:
        study.path("cache/images-{images}.h5"),
    log:
        study.path("logs/dataset/images-{images}.log"),
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("pictures"),
    params:
        output=study.first_output,
    shell:
        "job images {log:q} {threads} {params.output:q}"


rule download_cifar:
    """CIFAR-100's official archive."""
    output:
        study.path(CIFAR_ARCHIVE),
    log:
        study.path("logs/dataset/cifar.log"),
    localrule: True
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("light"),
    params:
        output=study.first_output,
    shell:
        "job cifar {log:q} {threads} {params.output:q}"


rule imagenet_weights:
    """An encoder's weights, from the hub or a local file."""
    output:
        study.path("cache/weights-{weights}.safetensors"),
    log:
        study.path("logs/dataset/weights-{weights}.log"),
    localrule: True
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("light"),
    params:
        output=study.first_output,
    shell:
        "job weights {log:q} {threads} {params.output:q}"
