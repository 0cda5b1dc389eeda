# Two figures published with no validation part: the epoch is chosen on one of ours, and the model is then refitted.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      refit: true
      seed: 0
grids:
  - model: lightgcn
    dataset: gowalla
    sampler.positives: users
    optim: {batch_size: 65536, lr: 0.02, l2: 0.0001}
    eval: {every: 40, patience: 2, k: "[20]"}
    trainer.max_epochs: 240
  - model: siren
    dataset: ml_1m
    dataset.fold: 1
    optim: {batch_size: 16384, lr: 0.02}
    eval: {select: ndcg@10, patience: 3}
    trainer.max_epochs: 24
