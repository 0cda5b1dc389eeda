# Figures published with no validation part: the epoch is chosen on one of ours, and the model is then refitted.
tuned: false # The grids below have the settings of each published figure.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      refit: true
      seed: 0,1,2
grids:
  - model: lightgcn
    dataset: gowalla
    model.init_std: 0.1
    graph.precision: 32
    sampler: {positives: users, negatives: 1}
    optim: {batch_size: 65536, lr: 0.02, l2: 0.0001, schedule: linear}
    eval: {every: 40, sample: null, k: "[20]"}
    trainer.max_epochs: 440
  - model: siren
    dataset: ml_1m
    dataset.fold: 1
    graph.precision: 32
    sampler.negatives: 40
    optim: {batch_size: 16384, lr: 0.02, schedule: constant, beta2: 0.999, eps: 1.0e-8}
    eval: {select: ndcg@10, every: 2, patience: 25, sample: null}
    trainer.max_epochs: 24
  - {model: chebycf, dataset: gowalla, tuned: paper, eval.k: "[20]"}
  - {model: pone_gnn, dataset: ml_1m, dataset.fold: 1, eval.select: ndcg@10}
