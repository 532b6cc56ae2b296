# Every built-in method on 20 classes of CIFAR-100, five an exposure. docs/methods.md has the result.
#
#   cshapes run --cores all methods --configfile studies/cifar20.yaml --config images=FOLDER

results: results/cifar20
image_experiments: {classes_per_exposure: 5}
classifier: {epochs: 10, gdumb_steps: 300}

runs:
  with-memory:
    like: classifier-single-fine-tuning
    exemplars: 400
    sweep:
      method: [er, der++, agem, gdumb, yass, icarl, e2eil, bic]
  without-memory:
    like: classifier-single-fine-tuning
    sweep:
      method: [ewc, si, mas, lwf]

figures:
  methods:
    curves:
      Fine-tuning: classifier-single-fine-tuning
      With 400 exemplars: with-memory
      Without exemplars: without-memory
