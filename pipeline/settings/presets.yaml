# What each preset changes from the schema's defaults, nearly all of which are the paper's.

paper:
  views: {normals: smooth}
  sdf: {shortfall: inside}
  compute: {checkpoints: scored}

demo:
  seeds: 1
  seeds_of:
    {pixelsdf-vc-2.5d-single: 3, sdfnet-vc-2.5d-single: 3, classifier-single-fine-tuning: 3}
  default_images: renders
  corpus: {builtin_objects: 30, shard_size: 64}
  views: {count: 16, size: 64}
  rgb: {samples: 16, denoise: false}
  sdf: {samples: 8192, surface_points: 30000, resolution: 192}
  compute: {threads: 1}
  scoring: {scaling: truth, objects: 4, core_objects: 2, held_out_objects: 2, samples: 30000}
  shape_experiments:
    classes_per_exposure: 4
    repeats: 3
    repeated_classes_per_exposure: 3
    repeated_epochs: 40
    exemplars: 24
  image_experiments:
    classes_per_exposure: 4
    exemplars: [80, 160, 320]
    exemplars_per_class: [0, 4, 8, 12, 16, 20]
    repeated_classes: 8
    repeats: 3
    repeated_exemplars: 160
  sdfnet:
    <<: &field
      <<: &quick {decay: cosine, batch_size: 32, exposures_per_job: 100}
      optimiser: muon
      learning_rate: 0.005
      scored: last
      summed_loss: false
      near_weight: 1
      waves: 16
      width: 64
      blocks: 2
      queries: 160
    epochs: 130
    batch_size: 42
    encoder: {input_size: 64, width: 32, blocks: [1, 1], stem: 4, grid: 8, initialisation: uniform}
    code: 128
    background_depth: 3.4
    turns: true
  pixelsdf:
    learning_rate: 0.006
    steps: 1100
    epochs: 50
    batch_size: 16
    exposures_per_job: 100
    encoder: {input_size: 64, width: 24, blocks: [1, 1, 1], stem: 2, initialisation: uniform}
    code: 24
    width: 64
    blocks: 2
    queries: 3072
  pointnet: {<<: *field, epochs: 100, cloud: 256, code: 48}
  convnet:
    {<<: *field, epochs: 80, cloud: 256, code: 24, width: 48, plane: 16, levels: 3, filters: 16,
     side: 1.75, align_corners: false, initialisation: uniform}
  uresnet:
    <<: *quick
    optimiser: muon
    learning_rate: 0.005
    epochs: 100
    augmented: true
    encoder:
      {input_size: 64, width: 32, blocks: [1, 1], stem: 4, initialisation: uniform, weights: null}
  autoencoder: {<<: *quick, learning_rate: 0.005, epochs: 10, kernel: 4, augmentation: crops}
  classifier: &small_classifier
    <<: *quick
    optimiser: muon
    learning_rate: 0.005
    batch_size: 48
    epochs: 5
    gdumb_steps: 120
    head_bias: true
    augmentation: mild
    encoder:
      {input_size: 32, width: 16, blocks: [1, 1, 1], stem: 2, initialisation: uniform, weights: null}
  render_classifier: {<<: *small_classifier, epochs: 20}
  imagenet_baseline: {weights: null}
  benchmark: {steps: 440, every: last, importance_samples: 64}

test:
  seeds: 1
  default_images: renders
  corpus: {builtin_classes: 4, builtin_objects: 5}
  views: {count: 3, size: 32}
  rgb: {samples: 2, denoise: false}
  sdf: {samples: 1024, surface_points: 2000, resolution: 64}
  compute: {threads: 1}
  scoring: {scaling: truth, resolution: 8, refinements: 1, samples: 2000}
  shape_experiments:
    {classes_per_exposure: 2, repeats: 2, repeated_classes_per_exposure: 1, repeated_epochs: 4,
     exemplars: 4, proxy_exemplars: 2}
  image_experiments:
    {classes_per_exposure: 2, exemplars: [4, 8, 8], exemplars_per_class: [0, 2], repeats: 2,
     repeated_exemplars: 8, inaturalist_classes_per_exposure: 2, inaturalist_exemplars: 4}
  sdfnet:
    <<: &tiny
      {learning_rate: 0.005, decay: cosine, epochs: 12, batch_size: 8, exposures_per_job: 100}
    scored: last
    summed_loss: false
    encoder: &tiny_encoder
      {input_size: 32, width: 8, blocks: [1, 1], stem: 2, grid: 2, initialisation: uniform,
       weights: null}
    code: 16
    width: 32
    blocks: 1
    queries: 128
  pixelsdf: {<<: *tiny, encoder: *tiny_encoder, code: 8, width: 16, blocks: 1, queries: 512}
  pointnet: &tiny_pointnet
    {<<: *tiny, scored: last, summed_loss: false, cloud: 64, code: 16, width: 32, blocks: 1,
     queries: 128}
  convnet:
    {<<: *tiny_pointnet, plane: 8, levels: 2, filters: 8, side: 1.75, align_corners: false,
     initialisation: uniform}
  uresnet: {<<: *tiny, encoder: *tiny_encoder}
  autoencoder: {<<: *tiny, epochs: 2, kernel: 4, augmentation: crops}
  classifier: &tiny_classifier
    {<<: *tiny, epochs: 2, gdumb_steps: 4, head_bias: true, augmentation: mild, encoder: *tiny_encoder}
  render_classifier: *tiny_classifier
  imagenet_baseline: {weights: null}
