# Chosen on validation by `recsys tune`.
model: sigrec
loss: bpr
sampler: uniform
dataset: epinions
split: 20e7297abbba6afd
select: ndcg@20
validation: 0.0506
trials: 2
minutes: 8.1
settings:
  optim.batch_size: 16384
  eval.every: 5
  eval.patience: 4
  optim.lr: 0.01
  optim.l2: 0.001
  model.layers: 3
  model.margin: 0.9
  model.sign_weight: 0.1
  model.mlp_l2: 0.01
