# Chosen on validation by `recsys tune`.
model: lightgcn
loss: bpr
sampler: uniform
dataset: movietweetings
split: 48fab0d5683f417c
select: ndcg@20
validation: 0.12627
trials: 39
minutes: 5.0
settings:
  optim.batch_size: 16384
  eval.every: 4
  eval.patience: 4
  optim.lr: 0.0164
  optim.l2: 0.00581
  model.layers: 4
