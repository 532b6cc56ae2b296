# The paper's claims and the benchmark on 55 classes of real meshes, with networks of about the
# demo's size. docs/study.md has the commands and the results.

preset: demo
results: results/meshes55
corpus: {stratified: true}

seeds: 3
seeds_of:  # runs that are drawn, but on which no claim of the paper rests
  uresnet-*-batch: 1
  autoencoder-*-batch: 1
  classifier-subset-batch-*: 1
  classifier-repeated-icarl-*: 1
  classifier-repeated-e2eil-*: 1
  pixelsdf-vc-rgb-single: 1
scoring:
  objects: 2
  core_objects: 4
  held_out_objects: 1
  renders: 48
  thresholds: [1]
  every: last

shape_experiments: {classes_per_exposure: 5, repeated_epochs: null, exemplars: 55}
image_experiments: {classes_per_exposure: 5, exemplars: [275, 550, 1100], repeated_classes: 15}

sdfnet: {steps: 1430, learning_rate: 0.008, near_weight: 2}
pointnet: {steps: 1430, near_weight: 2}
uresnet: {steps: 1100}
autoencoder: {epochs: 2}
classifier: {epochs: 3}
render_classifier: {epochs: 8}
imagenet_baseline: {weights: timm/resnet18.a1_in1k, input_size: 64}

# The paper's figures also show runs about which it makes no claim. These leave them out.
figures:
  shapes:
    title: Shape on 55 classes, five at a time
    curves:
      SDFNet from 2.5D: sdfnet-vc-2.5d-single
      SDFNet from RGB: sdfnet-vc-rgb-single
      SDFNet from points: sdfnet-vc-points-single
  repeats:
    title: Repeated exposures to 13 classes
    curves: {SDFNet: sdfnet-vc-2.5d-repeated, OccNet: occnet-vc-2.5d-repeated}

benchmark: {steps: 330, exemplars: 55, every: last, importance_samples: 32}
