# Chosen on validation by `recsys tune`.
model: lightgcn
loss: bpr
sampler: uniform
dataset: epinions
split: 20e7297abbba6afd
select: ndcg@20
validation: 0.04982
trials: 4
minutes: 8.0
settings:
  optim.batch_size: 16384
  eval.every: 5
  eval.patience: 4
  optim.lr: 0.0107
  optim.l2: 0.00184
  model.layers: 4
