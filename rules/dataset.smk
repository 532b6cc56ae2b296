"""From mesh files and photographs to HDF5."""

from pipeline.workflow.datasets import CIFAR_ARCHIVE


rule builtin_corpus:
    """Write the built-in corpus, in ShapeNetCore.v2's layout."""
    output:
        study.path("cache/corpus-{corpus}/classes.json"),
    log:
        study.path("logs/dataset/corpus-{corpus}.log"),
    conda:
        "../envs/conda.yaml"
    localrule: True
    shell:
        "{JOB} corpus {output[0]:q} {log:q} {threads}"


rule sketch_views:
    """Depth, normals and silhouettes of one shard."""
    input:
        study.cached([study.datasets.builtin_corpus]),
    output:
        study.path(study.datasets.folders["sketch"], "{shard}.h5"),
    log:
        study.path("logs/dataset/sketch-{shard}.log"),
    conda:
        "../envs/conda.yaml"
    shell:
        "{JOB} shard {output[0]:q} {log:q} {threads}"


rule rgb_views:
    """Cycles renders of one shard."""
    input:
        study.cached([study.datasets.builtin_corpus]),
    output:
        study.path(study.datasets.folders["rgb"], "{shard}.h5"),
    log:
        study.path("logs/dataset/rgb-{shard}.log"),
    conda:
        "../envs/conda.yaml"
    shell:
        "{JOB} shard {output[0]:q} {log:q} {threads}"


rule sdf_samples:
    """SDF samples and surface points of one shard."""
    input:
        study.cached([study.datasets.builtin_corpus]),
    output:
        study.path(study.datasets.folders["sdf"], "{shard}.h5"),
    log:
        study.path("logs/dataset/sdf-{shard}.log"),
    conda:
        "../envs/conda.yaml"
    shell:
        "{JOB} shard {output[0]:q} {log:q} {threads}"


rule backgrounds:
    """The photographs that go behind the renders."""
    output:
        study.path(study.datasets.backgrounds),
    log:
        study.path("logs/dataset/backgrounds.log"),
    conda:
        "../envs/conda.yaml"
    shell:
        "{JOB} backgrounds {output[0]:q} {log:q} {threads}"


rule list_objects:
    """objects.csv, and the index that ShapeDataset reads."""
    input:
        study.dataset_inputs,
    output:
        study.dataset_outputs,
    log:
        study.path("logs/dataset/objects.log"),
    conda:
        "../envs/conda.yaml"
    localrule: True
    shell:
        "{JOB} objects {output[0]:q} {log:q} {threads}"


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
    shell:
        "{JOB} images {output[0]:q} {log:q} {threads}"


rule download_cifar:
    """CIFAR-100's official archive."""
    output:
        study.path(CIFAR_ARCHIVE),
    log:
        study.path("logs/dataset/cifar.log"),
    conda:
        "../envs/conda.yaml"
    localrule: True
    shell:
        "{JOB} cifar {output[0]:q} {log:q} {threads}"


rule imagenet_weights:
    """An encoder's weights, from the hub or a local file."""
    output:
        study.path("cache/weights-{weights}.safetensors"),
    log:
        study.path("logs/dataset/weights-{weights}.log"),
    conda:
        "../envs/conda.yaml"
    localrule: True
    shell:
        "{JOB} weights {output[0]:q} {log:q} {threads}"


