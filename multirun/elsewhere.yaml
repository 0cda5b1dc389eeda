# Two figures published with no validation part: the epoch is chosen on one of ours, and the model is then refitted.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      refit: true
      seed: 0,1,2
grids:
  - model: lightgcn
    dataset: gowalla
    sampler.positives: users
    # An epoch has 11 steps, so with Adam's usual beta2 the first, large gradients would damp the whole run.
    optim: {batch_size: 65536, lr: 0.02, l2: 0.0001, schedule: linear, beta2: 0.95, eps: 1.0e-10}
    eval: {every: 40, k: "[20]"}
    trainer.max_epochs: 440
  - model: siren
    dataset: ml_1m
    dataset.fold: 1
    optim: {batch_size: 16384, lr: 0.02}
    eval: {select: ndcg@10}
    trainer.max_epochs: 24
