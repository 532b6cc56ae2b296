# The paper's claims about object-centred shape. They need objects that face one way, so they are
# tested on the built-in corpus. docs/study.md has the command and the results.

preset: demo
results: results/aligned
seeds: 3
scoring: {thresholds: [1], every: last}

figures:
  frames:
    title: Viewer-centred against object-centred shape
    curves:
      Viewer-centred: sdfnet-vc-2.5d-single
      Object-centred: sdfnet-oc-2.5d-single
  frames-repeated:
    title: The same, with repeated exposures
    curves:
      Viewer-centred: sdfnet-vc-2.5d-repeated
      Object-centred: sdfnet-oc-2.5d-repeated
