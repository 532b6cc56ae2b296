# From mesh files and photographs to HDF5.

from pipeline.workflow.plan.datasets import CIFAR_ARCHIVE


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
    shell:
        "job corpus {log:q} {threads} {output:q}"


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
    shell:
        "job shard {log:q} {threads} {output:q}"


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
    shell:
        "CSHAPES_GPU={resources.gpu} job shard {log:q} {threads} {output:q}"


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
    shell:
        "job shard {log:q} {threads} {output:q}"


rule backgrounds:
    """The photographs that go behind the renders."""
    output:
        study.path(study.datasets.backgrounds),
    log:
        study.path("logs/dataset/backgrounds.log"),
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("pictures"),
    shell:
        "job backgrounds {log:q} {threads} {output:q}"


rule list_objects:
    """objects.csv, and the index that ShapeDataset reads."""
    input:
        study.dataset_inputs,
    output:
        study.dataset_outputs,
    log:
        study.path("logs/dataset/objects.log"),
    localrule: True
    conda:
        "../envs/conda.yaml"
    resources:
        **study.resources("light"),
    shell:
        "job objects {log:q} {threads} {output:q}"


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
    shell:
        "job images {log:q} {threads} {output:q}"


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
    shell:
        "job cifar {log:q} {threads} {output:q}"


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
    shell:
        "job weights {log:q} {threads} {output:q}"
