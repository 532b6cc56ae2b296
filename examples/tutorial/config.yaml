runs:
  naive:
    like: sdfnet-vc-2.5d-single
    schedule: {sizes: [2, 1, ...]}
  ewc: {like: naive, method: ewc}
  er: {like: naive, method: er, exemplars: 8}
  hard:
    like: er
    method: hard_replay:HardReplay
    options: {candidates: 3}

figures:
  comparison:
    title: Hard replay against three baselines
    metrics: [fscore@1, fscore@5]
    curves:
      Fine-tuning: naive
      EWC: ewc
      ER: er
      Hard replay: hard
